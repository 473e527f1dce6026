"""Runs a user's script in this process, as `python SCRIPT ARGS` would."""

import os
import pkgutil
import runpy
import sys
import types
from collections.abc import Sequence
from pathlib import Path


def run_script(argv: Sequence[str]) -> None:
    path = str(Path(argv[0]).absolute())  # `abspath` would take `link/..` for `.`.
    sys.argv = list(argv)
    # Under -I or -P the first entry is not the launcher's folder, and a script gets none either.
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    if path.endswith(".pyc") or pkgutil.get_importer(path):  # Or a folder, or an archive.
        runpy.run_path(argv[0], run_name="__main__")
        return
    # runpy would take the module away at the last line, when threads and atexit still need it.
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = path
    with open(path, "rb") as source:
        code = compile(source.read(), path, "exec", dont_inherit=True)
    exec(code, vars(main))
