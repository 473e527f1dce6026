"""Mends what TensorFlow and Keras do with S3 paths where the plugin interface cannot.

docs/architecture.md lists every entry point that is wrapped. Other paths are passed straight on.
"""

from tf_ingest._after_import import after_import
from tf_s3e_filesystem._tensorflow import failures, keras_files


def wrap_when_imported() -> None:
    after_import("tensorflow", failures.wrap)
    after_import("keras", keras_files.wrap)
