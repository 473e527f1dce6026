"""Ways to make Arrow bytes, and to see tensors as plain Python values."""

import itertools

import pyarrow as pa
import tensorflow as tf

import tf_arrow_ops as arrow_ops


def ipc_bytes(table, *, new=pa.ipc.new_stream, rows=None, **options):
    sink = pa.BufferOutputStream()
    with new(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=rows)
    return sink.getvalue().to_pybytes()


def write_ipc(path, table, *, new=pa.ipc.new_file, **options):
    path.write_bytes(ipc_bytes(table, new=new, **options))
    return path


def _listed(tensor):
    """RaggedTensor.to_list runs several ops for each row."""
    if not isinstance(tensor, tf.RaggedTensor):
        return tensor.numpy().tolist()
    values = _listed(tensor.values)
    return [values[start:end] for start, end in itertools.pairwise(_listed(tensor.row_splits))]


def plain(tensors):
    return tf.nest.map_structure(_listed, tensors)


def _joined(parts):
    if isinstance(parts[0], dict):
        return {name: _joined([part[name] for part in parts]) for name in parts[0]}
    return [row for part in parts for row in part]


def rows_of(dataset):
    """{column: every row}."""
    return _joined([plain(batch) for batch in dataset])


def batches_of(dataset, column="id"):
    return [batch[column].numpy().tolist() for batch in dataset]


def ids_of(dataset):
    return _joined([[], *batches_of(dataset)])


def decoded(array, **options):
    """One column, through decode_record_batch."""
    table = pa.table({"x": array})
    return arrow_ops.decode_record_batch(ipc_bytes(table), table.schema, **options)["x"]
