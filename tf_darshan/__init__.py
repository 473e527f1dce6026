"""Shows where a TensorFlow job's I/O time goes.

    import tf_darshan  # From here on, every tf.profiler capture also records I/O.

    model.fit(dataset, callbacks=[tf_darshan.Callback("logs", profile_batch=(10, 20))])
    print(tf_darshan.load("logs")[-1].findings)

Importing this package does not import TensorFlow: the tracer joins it when it is imported.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tf_ingest import _pyarrow  # noqa: F401

# isort: split
from tf_darshan._capture import configure
from tf_darshan._capture import join_tensorflow as _join_tensorflow
from tf_darshan._findings.finding import Finding
from tf_darshan._model.stored import ProfileError
from tf_darshan._model.summary import Summary
from tf_darshan._model.waiting import Waiting
from tf_darshan._profile import Profile, load, snapshot
from tf_darshan._staging.prefer import prefer_staged
from tf_ingest._after_import import after_import as _after_import_of
from tf_ingest._loading import import_tensorflow as _import_tensorflow

if TYPE_CHECKING:
    from tf_darshan._capture.callback import Callback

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


def __getattr__(name: str) -> Any:
    """`Callback` derives from Keras's, and reading a profile must not pay for importing that."""
    if name == "Callback":
        _import_tensorflow("tf_darshan.Callback")
        from tf_darshan._capture.callback import Callback

        return Callback
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


_after_import_of("tensorflow", _join_tensorflow)
