"""Tensors out of serialized objects, inside a graph."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tf_arrow_ops._objects.api import serialize
from tf_arrow_ops._tensorflow import host
from tf_ingest._tensorflow import import_tensorflow

_Path = tuple[str | int, ...]
_SPARSE = -1
_DTYPES = {
    *("bool", "string", "bfloat16", "float16", "float32", "float64", "complex64", "complex128"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}


def _label(path: _Path) -> str:
    return "object" + "".join(f"[{step!r}]" for step in path)


def _map_leaves(spec: Any, function: Callable[[_Path, Any], Any], path: _Path = ()) -> Any:
    """Unlike tf.nest, this keeps the order of keys and takes keys of both types."""
    if isinstance(spec, Mapping):
        if not all(type(key) in (str, int) for key in spec):
            raise TypeError(f"the keys in spec must be str or int, found {list(spec)}")
        return {key: _map_leaves(each, function, (*path, key)) for key, each in spec.items()}
    if isinstance(spec, list | tuple):
        items = [_map_leaves(each, function, (*path, index)) for index, each in enumerate(spec)]
        return getattr(spec, "_make", tuple if isinstance(spec, tuple) else list)(items)
    return None if spec is None else function(path, spec)


def _ragged_rank(tf: Any, spec: Any) -> int:
    return _SPARSE if isinstance(spec, tf.SparseTensorSpec) else getattr(spec, "ragged_rank", 0)


def _assemble(tf: Any, spec: Any, outputs: Iterator[Any]) -> Any:
    """Takes one spec's tensors, in the order that extract.h gives."""
    values, shape, ragged_rank = next(outputs), spec.shape, _ragged_rank(tf, spec)
    if ragged_rank == _SPARSE:
        indices, dense_shape = next(outputs), next(outputs)
        values.set_shape([None])
        indices.set_shape([None, shape.rank])
        dense_shape.set_shape([shape.rank])
        if shape.rank:  # TensorFlow finds the static sizes among the constants.
            sizes = [
                dense_shape[i] if n is None else tf.constant(n, tf.int64)
                for i, n in enumerate(shape)
            ]
            dense_shape = tf.stack(sizes)
        return tf.SparseTensor(indices, values, dense_shape)
    if ragged_rank == 0:
        values.set_shape(shape)
        return values

    sizes = [None] * (ragged_rank + 1) if shape.rank is None else shape.as_list()
    values.set_shape(None if shape.rank is None else [None, *sizes[ragged_rank + 1 :]])
    levels = [tf.cast(next(outputs), spec.row_splits_dtype) for _ in range(ragged_rank)]
    for level, splits in reversed(list(enumerate(levels))):
        rows, length = sizes[0] if level == 0 else None, sizes[level + 1]
        splits.set_shape([None if rows is None else rows + 1])
        if length is None:
            values = tf.RaggedTensor.from_row_splits(values, splits, validate=False)
        else:
            count = tf.size(splits, splits.dtype) - 1 if rows is None else rows
            length = tf.constant(length, splits.dtype)
            values = tf.RaggedTensor.from_uniform_row_length(values, length, count, validate=False)
    return values


def decode_object(data: Any, spec: Any) -> Any:
    """Pulls tensors out of what `serialize` wrote, in a native op that needs no Python.

        spec = {"image": tf.TensorSpec([28, 28], tf.uint8), "label": tf.TensorSpec([], tf.int64)}
        examples = records.map(lambda record: arrow_ops.decode_object(record, spec))

    Args:
        data: A scalar `tf.string`, or bytes.
        spec: The wanted part of the object, as dicts, lists and tuples. A leaf is a `TensorSpec`,
            `RaggedTensorSpec` or `SparseTensorSpec`, a dtype for any shape, or None to skip it.

    Returns:
        Tensors in the structure of `spec`.
    """
    tf = import_tensorflow("decode_object")
    requests: list[tuple[object, ...]] = []
    dtypes: list[Any] = []

    def request(path: _Path, leaf: Any) -> Any:
        leaf = tf.TensorSpec(None, leaf) if isinstance(leaf, tf.DType) else leaf
        if not isinstance(leaf, tf.TensorSpec | tf.RaggedTensorSpec | tf.SparseTensorSpec):
            raise TypeError(f"{_label(path)}: expected a tensor's spec or a dtype, found {leaf!r}")
        if leaf.dtype.name not in _DTYPES:
            raise TypeError(
                f"{_label(path)}: decode_object cannot make a tensor of {leaf.dtype.name}"
            )
        shape = None if leaf.shape.rank is None else [-1 if n is None else n for n in leaf.shape]
        ragged_rank = _ragged_rank(tf, leaf)
        requests.append((_label(path), path, leaf.dtype.name, shape, ragged_rank))
        dtypes.extend([leaf.dtype] + [tf.int64] * (2 if ragged_rank == _SPARSE else ragged_rank))
        return leaf

    leaves = _map_leaves(spec, request)
    if not requests:
        raise ValueError("spec asks for no tensor")
    if not tf.is_tensor(data) and not isinstance(data, bytes):
        data = memoryview(data).tobytes()
    data = tf.convert_to_tensor(data, tf.string)
    if data.shape.rank:
        raise ValueError(
            f"data must be one string, found the shape {data.shape}: decode before batching"
        )
    tensors = host.ops().tf_ingest_decode_object(
        data, spec=serialize(requests).to_pybytes(), dtypes=dtypes
    )
    outputs = iter(tensors)
    return _map_leaves(leaves, lambda _, leaf: _assemble(tf, leaf, outputs))
