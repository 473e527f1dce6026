"""Registers the plugin, and mends what TensorFlow, Keras and TensorBoard do outside its reach.

docs/architecture.md lists every entry point that is wrapped. Other paths are passed straight on.
"""

import functools

from tf_ingest._after_import import after_import
from tf_s3e_filesystem._tensorflow import (
    failures,
    keras_files,
    listings,
    plugin,
    prefetch_objects,
    tensorboard_logs,
    tfrecords,
)


def _attach_to_tensorflow() -> None:
    plugin.register()
    prefetch_objects.register_op()
    failures.wrap()
    listings.wrap_tensorflow()
    if plugin.serves("s3://"):
        tfrecords.wrap()


@functools.cache
def attach_when_imported() -> None:
    """Only the first call does anything."""
    after_import("tensorflow", _attach_to_tensorflow)
    after_import("keras", keras_files.wrap)
    after_import("keras", listings.wrap_keras)
    after_import(tensorboard_logs.IO_WRAPPER, tensorboard_logs.wrap_listing)
    after_import(tensorboard_logs.EVENT_FILE_LOADER, tensorboard_logs.wrap_loading)
