"""Registers the library with TensorFlow as a filesystem."""

import warnings

from tf_ingest._boundary import entry
from tf_ingest._tensorflow import has_tensorflow, import_tensorflow
from tf_s3e_filesystem._native import LIBRARY_PATH, library

_prepare = entry(library, "s3e_prepare_plugin")
_schemes: set[str] = set()


def serves(url: str) -> bool:
    """Whether TensorFlow hands this URL to us, and not to another plugin."""
    return url.startswith(tuple(f"{scheme}://" for scheme in _schemes))


def register() -> None:
    """Does nothing without TensorFlow, or the second time."""
    if not has_tensorflow():
        return
    tf = import_tensorflow("tf_s3e_filesystem")
    taken = tf.io.gfile.get_registered_schemes()
    if "s3e" in taken:
        return
    try:
        _prepare(offer_s3="s3" not in taken)
        tf.experimental.register_filesystem_plugin(str(LIBRARY_PATH))
    except (OSError, tf.errors.OpError) as error:
        raise ImportError(f"Cannot register s3:// with TensorFlow: {error}") from error
    _schemes.update({"s3", "s3e"}.difference(taken))
    if "s3" in taken:
        warnings.warn(
            "Another plugin, such as tensorflow-io, has already registered s3:// with TensorFlow "
            "and keeps it. Use s3e:// paths to reach tf_s3e_filesystem.",
            RuntimeWarning,
            stacklevel=4,
        )
