"""Times the commands on a real profile of 128,000 files and 5 million events."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.processes import in_child, peak_bytes
from benchmarks.results import report

_FILES, _READS = 128_000, 37  # With its open and its close, a file gives 39 events.
_JOB = f"""
import os, sys
import tensorflow as tf, tf_darshan

tf_darshan.configure(max_events=6_000_000)
folder = sys.argv[1]
paths = [f"{{folder}}/{{index}}" for index in range({_FILES})]
for path in paths:
    os.close(os.open(path, os.O_CREAT))
    os.truncate(path, 64 * {_READS})
with tf.profiler.experimental.Profile(folder + "/logs"):
    for path in paths:
        file = os.open(path, os.O_RDONLY)
        for _ in range({_READS}):
            os.read(file, 64)
        os.close(file)
"""
_PARSE = """
import glob, importlib.util, runpy, sys
package = importlib.util.find_spec("tensorflow").submodule_search_locations[0]
space = runpy.run_path(package + "/tsl/profiler/protobuf/xplane_pb2.py")["XSpace"]
space.FromString(open(glob.glob(sys.argv[1] + "/*/*/*/*.pb")[0], "rb").read())
"""
_COMMAND = "from tf_darshan._cli import main; assert not main()"
_EVENTS = "import sys, tf_darshan; assert tf_darshan.load(sys.argv[1])[0].events.num_rows > 49e5"


def run(runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", _JOB, folder], check=True)
        logs = f"{folder}/logs"
        size = next(Path(logs).rglob("*.xplane.pb")).stat().st_size
        commands = {
            "Parsing the file with protobuf, and nothing more": [_PARSE, logs],
            "`tf-darshan report`": [_COMMAND, "report", logs],
            "`tf-darshan export`": [_COMMAND, "export", logs, "--output", logs],
            "`load(...)[0].events`": [_EVENTS, logs],
        }
        rows = [
            [name, *sorted(_measure(arguments) for _ in range(runs))[runs // 2]]
            for name, arguments in commands.items()
        ]
    title = f"A profile of 128,000 files and 5 million events ({size / 1e6:.0f} MB)"
    report("advice-report", title, ["A new process that does", "Seconds", "Peak MB"], rows)


def peak_after(source: str, *arguments: str) -> int:
    sys.argv[1:] = arguments
    exec(source, {})
    return peak_bytes()


def _measure(arguments: list[str]) -> tuple[float, float]:
    start = time.perf_counter()
    peak = in_child(peak_after, *arguments)
    return time.perf_counter() - start, peak / 1e6
