"""Shows where a TensorFlow job's I/O time goes.

    import tf_darshan  # From here on, every tf.profiler capture also records I/O.

    model.fit(dataset, callbacks=[tf_darshan.Callback("logs", profile_batch=(10, 20))])
    print(tf_darshan.load("logs")[-1].findings)

Importing this package does not import TensorFlow: the tracer joins it when it is imported.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from tf_darshan._capture import configure
from tf_darshan._capture import join_tensorflow as _join_tensorflow
from tf_ingest._after_import import after_import as _after_import_of
from tf_ingest._tensorflow import import_tensorflow as _import_tensorflow

if TYPE_CHECKING:
    from tf_darshan._capture.callback import Callback
    from tf_darshan._findings.finding import Finding
    from tf_darshan._model.stored import ProfileError
    from tf_darshan._model.summary import Summary
    from tf_darshan._model.waiting import Waiting
    from tf_darshan._profile import Profile, load, snapshot
    from tf_darshan._staging.prefer import prefer_staged

__all__ = [
    "Callback",
    "Finding",
    "Profile",
    "ProfileError",
    "Summary",
    "Waiting",
    "configure",
    "load",
    "prefer_staged",
    "snapshot",
]

# Each worker process of a job imports this package, and must pay for neither Keras nor Arrow.
_MODULES = {
    "Callback": "_capture.callback",
    "Finding": "_findings.finding",
    "Profile": "_profile",
    "ProfileError": "_model.stored",
    "Summary": "_model.summary",
    "Waiting": "_model.waiting",
    "load": "_profile",
    "prefer_staged": "_staging.prefer",
    "snapshot": "_profile",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    importlib.import_module("tf_ingest._pyarrow")
    if name == "Callback":
        _import_tensorflow("tf_darshan.Callback")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


_after_import_of("tensorflow", _join_tensorflow)
