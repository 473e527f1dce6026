"""Registers the library with TensorFlow as a filesystem."""

import ctypes
import warnings

from tf_ingest._loading import has_tensorflow, import_tensorflow
from tf_s3e_filesystem._native import LIBRARY_PATH, check, function
from tf_s3e_filesystem._tensorflow import tfrecords

_prepare = function("s3e_prepare_plugin", ctypes.c_int, ctypes.c_bool)


def register() -> None:
    """Does nothing without TensorFlow, or the second time."""
    if not has_tensorflow():
        return
    tf = import_tensorflow("tf_s3e_filesystem")
    taken = tf.io.gfile.get_registered_schemes()
    if "s3e" in taken:
        return
    try:
        check(_prepare("s3" not in taken))
        tf.experimental.register_filesystem_plugin(str(LIBRARY_PATH))
    except (OSError, tf.errors.OpError) as error:
        raise ImportError(f"Cannot register s3:// with TensorFlow: {error}") from error
    if "s3" in taken:
        warnings.warn(
            "Another plugin, such as tensorflow-io, has already registered s3:// with TensorFlow "
            "and keeps it. Use s3e:// paths to reach tf_s3e_filesystem.",
            RuntimeWarning,
            stacklevel=3,
        )
    else:
        tfrecords.wrap()
