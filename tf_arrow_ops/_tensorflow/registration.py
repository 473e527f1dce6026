"""Registers the ops as soon as both this package and TensorFlow are imported, in either order.

A SavedModel or a tf.data service worker needs the ops without ever calling one of our functions.
"""

import sys
import warnings

from tf_arrow_ops._tensorflow import host
from tf_ingest._after_import import after_import


def _register_or_warn() -> None:
    try:
        host.ops()
    except ImportError as error:
        # `import tensorflow` did not fail. The first use of an op raises this again.
        warnings.warn(f"tf_arrow_ops could not register its ops: {error}", stacklevel=2)


def load_with_tensorflow() -> None:
    if sys.modules.get("tensorflow") is None:
        after_import("tensorflow", _register_or_warn)
    else:
        host.ops()
