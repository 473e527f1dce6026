"""What the native encoder and decoder call for the values that they do not know."""

import importlib
from typing import Any

from tf_arrow_ops._objects import (
    arrow_types,
    legacy_types,
    numpy_types,
    pandas_types,
    pickled,
    record_types,
    registry,
    restorers,
    standard_types,
    tensorflow_types,
)
from tf_arrow_ops._objects.errors import NotImportedError, SerializationError
from tf_arrow_ops._objects.restorers import Parts, Reducer

_BY_CLASS = standard_types.REDUCERS | numpy_types.REDUCERS
# Going by the package of the exact class leaves users' subclasses, which may hold more, to pickle.
_BY_PACKAGE: dict[str, Reducer] = {
    "numpy": numpy_types.reduce,
    "ml_dtypes": numpy_types.reduce,
    "pandas": pandas_types.reduce,
    "pyarrow": arrow_types.reduce,
    "tensorflow": tensorflow_types.reduce,
}


def reduce(value: object) -> tuple[Parts, tuple[object, ...]]:
    """Splits a value into a name and parts. Also gives the objects that a pickle has copied."""
    cls = type(value)
    parts = registry.reduce(value)
    if parts is None and (
        reducer := _BY_CLASS.get(cls) or _BY_PACKAGE.get(str(cls.__module__).partition(".")[0])
    ):
        try:
            parts = reducer(value)
        except MemoryError:
            raise
        except Exception as error:
            raise SerializationError(f"cannot serialize a {cls.__name__}: {error}") from error
    parts = parts or record_types.reduce(value)
    return (parts, ()) if parts else pickled.reduce(value)


class Loader:
    """Rebuilds values for one call, and reports every failure as a SerializationError."""

    def __init__(self, *, allow_pickle: bool) -> None:
        self._allow_pickle = allow_pickle
        self._copies: pandas_types.Copies = {}

    def restore(self, name: str, parts: Parts) -> Any:
        """Rebuilds the value that `reduce` split."""
        try:
            if name == "pickle":
                return pickled.restore(parts, allow_pickle=self._allow_pickle)
            if name == "legacy.object":
                return legacy_types.restore(*parts, allow_pickle=self._allow_pickle)
            if name in pandas_types.NEED_COPIES:
                return restorers.restore(name, (self._copies, *parts))
            return restorers.restore(name, parts)
        except NotImportedError as missing:
            module = missing.module
        except SerializationError:
            raise
        except Exception as error:
            raise SerializationError(f"cannot load a stored {name[:80]}: {error}") from error
        self._import(module, name)
        return self.restore(name, parts)

    def dtype(self, name: str) -> Any:
        """Gives the dtype of a stored tensor."""
        return self.restore("dtype", (name,))

    def _import(self, module: str, name: str) -> None:
        needs = f"the stored {name} needs the module {module[:200]!r}"
        if not self._allow_pickle:
            raise SerializationError(
                f"{needs}: import it first (loading imports nothing unless allow_pickle=True)"
            )
        try:
            importlib.import_module(module)
        except Exception as error:
            raise SerializationError(f"{needs}: {error}") from error
