import re
import subprocess
import sys

from tools import ROOT


def test_workers_read_the_weights_from_shared_memory():
    command = [sys.executable, ROOT / "examples/shared_memory.py", "--workers=3", "--megabytes=64"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    lines = re.findall(r"(\w+): (-?\d+) MB in all; each worker's sum is 16000000", result.stdout)
    gained = {way: int(megabytes) for way, megabytes in lines}
    assert gained["tf_arrow_ops"] < 2 * 64 < gained["pickle"]  # One copy, or one for each worker.
    assert "Error" not in result.stderr
    assert "leaked" not in result.stderr
