"""The ops that turn one string tensor into tensors, and back."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from tf_arrow_ops._format.tensors import as_names, select
from tf_arrow_ops._tensorflow import host
from tf_arrow_ops._tensorflow.autograph import unconverted
from tf_arrow_ops._tensorflow.columns import Columns


def _as_string(data: Any) -> Any:
    tf = host.tensorflow()
    is_buffer = isinstance(data, pa.Buffer | memoryview | bytearray)
    data = tf.convert_to_tensor(bytes(data) if is_buffer else data, tf.string)
    if data.shape.rank not in (0, None):
        raise ValueError(f"expected one string, found a tensor of shape {data.shape}")
    return data


def _check_element_type(dtype: Any) -> None:
    tf = host.tensorflow()
    if not dtype.is_integer and dtype not in (tf.float16, tf.float32, tf.float64):
        raise TypeError(
            f"an Arrow tensor holds integers, float16, float32 or float64, not {dtype.name}; "
            "tf.cast or tf.bitcast it first"
        )


@unconverted
def encode_tensor(tensor: Any) -> Any:
    """A tensor as a scalar string that holds Arrow's IPC Tensor message.

    data = encode_tensor(tf.ones([2, 3]))
    pa.ipc.read_tensor(pa.BufferReader(data.numpy()))
    """
    tensor = host.tensorflow().convert_to_tensor(tensor)
    _check_element_type(tensor.dtype)
    data = host.ops().tf_ingest_encode_tensor(tensor)
    data.set_shape([])
    return data


@unconverted
def decode_tensor(data: Any, dtype: Any, *, shape: Sequence[int | None] | None = None) -> Any:
    """The tensor in an IPC Tensor message, as `encode_tensor` and pyarrow's `write_tensor` make.

        image = decode_tensor(data, tf.uint8, shape=[None, None, 3])

    `shape` gives the result a static shape, and is checked against the message.
    """
    tf = host.tensorflow()
    dtype = tf.as_dtype(dtype)
    _check_element_type(dtype)
    tensor = host.ops().tf_ingest_decode_tensor(_as_string(data), dtype=dtype)
    return tensor if shape is None else tf.ensure_shape(tensor, shape)


@unconverted
def decode_record_batch(
    data: Any,
    schema: pa.Schema,
    *,
    columns: str | Sequence[str] | None = None,
    fill_nulls: Any = None,
) -> dict[str, Any]:
    """All rows of the Arrow IPC stream or file in a scalar string, as {column: tensor}.

        schema = pa.schema({"id": pa.int64(), "tokens": pa.list_(pa.int32())})
        batches = strings.map(lambda data: decode_record_batch(data, schema))

    `schema` gives the tensors' types and static shapes. The data may hold more columns, in any
    order. `fill_nulls` is as for `dataset`.
    """
    schema = pa.schema(schema)
    names = schema.names if columns is None else as_names(columns, "columns")
    chosen = Columns(select(schema, names, "the schema"), fill_nulls, schema.names)
    tensors = host.ops().tf_ingest_decode_record_batch(
        _as_string(data), columns=chosen.attribute, dtypes=chosen.dtypes
    )
    return chosen.assemble(tensors, None)
