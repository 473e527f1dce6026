"""Loads a native library, or raises an ImportError that names the cause."""

import ctypes
from pathlib import Path


def load_library(path: Path) -> ctypes.CDLL:
    """Opens one of our libraries, outside the global scope."""
    if not path.exists():
        raise ImportError(
            f"{path} is missing. Reinstall tf-ingest or, in a checkout, run `./dev build`. "
            "If it is installed, start Python outside the checkout, which hides it."
        )
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise ImportError(f"Cannot load {path.name}: {error}") from error
