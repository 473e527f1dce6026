"""Makes the sdist, and from it the wheel."""

import subprocess
import sys
from pathlib import Path

from tools import ROOT


def build_distributions(folder: Path) -> Path:
    """Writes both to `folder`, in place of earlier ones, and returns the wheel.

    Each is built in an environment of its own, as pip does for users.
    """
    for old in folder.glob("tf_ingest-*"):
        old.unlink()
    command = [sys.executable, "-m", "build", f"--outdir={folder}", str(ROOT)]
    subprocess.run(command, check=True)
    (wheel,) = folder.glob("tf_ingest-*.whl")
    return wheel
