"""Fast `s3://` for TensorFlow. Importing it registers `s3://` and `s3e://`, and needs no network.

    import tensorflow as tf
    import tf_s3e_filesystem

    dataset = tf.data.TFRecordDataset("s3://my-bucket/train.tfrecord")

The two imports may come in either order. `open` and `arrow_filesystem` need no TensorFlow.
"""

from tf_s3e_filesystem import _configure, _lost_writes, _process, _tensorflow
from tf_s3e_filesystem._arrow_filesystem import arrow_filesystem
from tf_s3e_filesystem._configure import configure
from tf_s3e_filesystem._open import open
from tf_s3e_filesystem._stats import Stats, stats
from tf_s3e_filesystem._tensorflow.prefetch_objects import prefetch_objects

__all__ = ["Stats", "arrow_filesystem", "configure", "open", "prefetch_objects", "stats"]

_configure.follow_environment()
_process.attach()
# Scripts set TensorFlow's variables before they import it, and many users of `open` never do.
_tensorflow.attach_when_imported()
_lost_writes.watch_forked_workers()
