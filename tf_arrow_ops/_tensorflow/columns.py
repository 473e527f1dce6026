"""Puts the ops' flat outputs together into the tensors of each column."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from tf_arrow_ops._format.nulls import null_rules
from tf_arrow_ops._format.tensors import Dense, FlatTensor, Form, Ragged, flat_tensors, form_of
from tf_arrow_ops._tensorflow import host
from tf_ingest._status import Code, Status
from tf_ingest._values import encode

_Dims = list[int | None]


class Columns:
    """The tensors of a schema. `other_names` are columns that `fill_nulls` may name in vain."""

    def __init__(self, schema: pa.Schema, fill_nulls: Any, other_names: Sequence[str]) -> None:
        if not schema.names:
            raise ValueError("there are no columns to read")
        self._tf = host.tensorflow()
        message = schema.serialize()
        # Reading it back turns the metadata of known extensions into types.
        self._forms = {field.name: form_of(field) for field in pa.ipc.read_schema(message)}
        self._flat = list(flat_tensors(self._forms))
        self._rules = null_rules(self._flat, fill_nulls, other_names)
        self.dtypes = [self._tf.as_dtype(flat.dtype) for flat in self._flat]
        self.attribute = encode(
            {"version": 2, "schema": message.to_pybytes(), "nulls": self._rules}
        )

    def require_fills(self, lacking: Mapping[str, str]) -> None:
        """Fails now for what would fail in mid-epoch. `lacking` has a file for each column."""
        for name, path in lacking.items():
            rules = [r for f, r in zip(self._flat, self._rules, strict=True) if f.path[0] == name]
            if not rules[0]["filled"]:
                message = (
                    f"{path}: it has no values of {name!r}, so {rules[0]['text']}, "
                    "or leave it out with columns=[...]"
                )
                raise Status(Code.INVALID_ARGUMENT, message).exception()

    def assemble(self, tensors: Sequence[Any], rows: int | None) -> dict[str, Any]:
        return self._build(self._forms, iter(tensors), [rows])

    def _build(self, form: Form, flat: Iterator[Any], dims: _Dims) -> Any:
        """Takes tensors from `flat`, and gives a structure with these leading dimensions."""
        if isinstance(form, FlatTensor):
            tensor = next(flat)
            tensor.set_shape(dims)
            return tensor
        if isinstance(form, Ragged):
            return self._ragged(form, flat, dims)
        if isinstance(form, Dense):
            return self._dense(form, flat, dims)
        return {name: self._build(member, flat, dims) for name, member in form.items()}

    def _ragged(self, form: Ragged, flat: Iterator[Any], dims: _Dims) -> Any:
        ragged = self._tf.RaggedTensor
        splits = [next(flat) for _ in form.splits]
        for each in splits:
            each.set_shape([None])
        if None not in dims:
            splits[0].set_shape([math.prod(size or 0 for size in dims) + 1])

        def wrap(inner: Any) -> Any:
            inner = ragged.from_nested_row_splits(inner, splits, validate=False)
            for size in reversed(dims[1:]):
                inner = ragged.from_uniform_row_length(inner, size, validate=False)
            return inner

        return self._tf.nest.map_structure(wrap, self._build(form.values, flat, [None]))

    def _dense(self, form: Dense, flat: Iterator[Any], dims: _Dims) -> Any:
        tf, order = self._tf, form.permutation
        tensor = self._build(form.values, flat, [*dims, math.prod(form.shape)])
        if len(form.shape) != 1:
            sizes = [*dims[1:], *form.shape]
            rows = tf.shape(tensor)[0] if 0 in sizes else dims[0] or -1
            tensor = tf.reshape(tensor, [rows, *sizes])
        if order != sorted(order):
            tensor = tf.transpose(tensor, [*range(len(dims)), *(len(dims) + i for i in order)])
        return tensor
