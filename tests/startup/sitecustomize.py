"""On the path of every interpreter that a test starts.

TensorFlow and Keras import JAX, SciPy and Matplotlib if these are installed, which nearly doubles
their own time to import. So these are hidden from them, and from nothing else.
"""

import os
import sys


def _is_being_imported(name):
    return getattr(getattr(sys.modules.get(name), "__spec__", None), "_initializing", False)


class _Unwanted:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if (
            name in ("jax", "matplotlib", "scipy")
            and os.environ.get("KERAS_BACKEND") != "jax"
            and any(map(_is_being_imported, ("tensorflow", "keras")))
        ):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


sys.meta_path.insert(0, _Unwanted)
