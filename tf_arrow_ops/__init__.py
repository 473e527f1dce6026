"""A tf.data loader for Arrow and Parquet, and Arrow serialization of Python objects.

    import numpy as np
    import tf_arrow_ops as arrow_ops

    data = {"image": np.zeros((1000, 32, 32, 3), np.uint8), "label": np.arange(1000) % 10}
    arrow_ops.write_dataset(data, "shards")
    model.fit(arrow_ops.dataset("shards", label="label", batch_size=64, shuffle=True))

TensorFlow is imported only by the functions that need it.
"""

from typing import TYPE_CHECKING, Any

from tf_ingest import _pyarrow  # noqa: F401

# isort: split
from tf_arrow_ops._format.bfloat16 import bfloat16
from tf_arrow_ops._info import Info, info
from tf_arrow_ops._objects import (
    SerializationError,
    deserialize,
    dump,
    load,
    register_type,
    serialize,
)
from tf_arrow_ops._pack.packing import pack
from tf_arrow_ops._tensorflow import registration
from tf_arrow_ops._tensorflow.dataset import dataset
from tf_arrow_ops._tensorflow.decode_object import decode_object
from tf_arrow_ops._tensorflow.ops import decode_record_batch, decode_tensor, encode_tensor
from tf_arrow_ops._write.dataset import write_dataset
from tf_ingest._tensorflow import import_tensorflow as _import_tensorflow

if TYPE_CHECKING:
    from tf_arrow_ops._tensorflow.backup import BackupAndRestore

__all__ = [
    "BackupAndRestore",
    "Info",
    "SerializationError",
    "bfloat16",
    "dataset",
    "decode_object",
    "decode_record_batch",
    "decode_tensor",
    "deserialize",
    "dump",
    "encode_tensor",
    "info",
    "load",
    "pack",
    "register_type",
    "serialize",
    "write_dataset",
]


def __getattr__(name: str) -> Any:
    """`BackupAndRestore` derives from Keras's, which nothing else should pay for importing."""
    if name == "BackupAndRestore":
        _import_tensorflow("tf_arrow_ops.BackupAndRestore")
        from tf_arrow_ops._tensorflow.backup import BackupAndRestore

        return BackupAndRestore
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


registration.load_with_tensorflow()
