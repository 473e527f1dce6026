"""Keeps TFRecordDataset from giving each open shard on s3:// a buffer of 127 MiB.

Its kernel goes by the scheme, and in older releases overrides a smaller `buffer_size`. So it is
given s3e://, which names the same objects. File names are tensors by then, so that is an op.
"""

import functools
from typing import Any


def wrap() -> None:
    """Only for where s3:// is ours."""
    import tensorflow as tf
    from tensorflow.python.data.ops import readers

    original = readers._TFRecordDataset.__init__

    @functools.wraps(original)
    def with_our_scheme(self: Any, filenames: Any, *args: Any, **kwargs: Any) -> None:
        original(self, tf.strings.regex_replace(filenames, "^s3://", "s3e://"), *args, **kwargs)

    readers._TFRecordDataset.__init__ = with_our_scheme
