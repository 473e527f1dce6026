"""Apache's own test files, against pyarrow and against the table in docs/arrow-types.md."""

import functools
import os
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import plain, rows_of
from tools import ROOT

FOLDER = os.environ.get("CONFORMANCE_DIR")
pytestmark = pytest.mark.skipif(not FOLDER, reason="CONFORMANCE_DIR is not set")
FILL = 1
ALIASES = {"halffloat": "float16", "float": "float32", "double": "float64"}


def files(pattern):
    return sorted(Path(FOLDER).glob(pattern)) if FOLDER else []


@functools.cache
def documented():
    """{type's name: whether the docs call it supported}."""
    text = (ROOT / "docs" / "arrow-types.md").read_text()
    rows = re.findall(r"^\| (`.*?) \| (yes|no) \|", text, re.MULTILINE)
    return {
        name: answer == "yes" for names, answer in rows for name in re.findall("`(.*?)`", names)
    }


def storage(kind):
    if isinstance(kind, pa.BaseExtensionType):
        return storage(kind.storage_type)
    return kind


def is_supported(kind):
    kind = storage(kind)
    name = re.match(r"\w+", str(kind))[0]
    parts = [kind.field(i) for i in range(kind.num_fields)]
    inner = [kind.value_type] if pa.types.is_dictionary(kind) else [part.type for part in parts]
    is_unique = len({part.name for part in parts}) == len(parts)
    return documented()[ALIASES.get(name, name)] and is_unique and all(map(is_supported, inner))


def expected(kind, scalars):
    """What the docs say that these values become, with nulls filled. None is a null."""
    kind = storage(kind)
    while any(isinstance(s, pa.ExtensionScalar | pa.DictionaryScalar) for s in scalars):
        scalars = [s.value if s is not None and s.is_valid else None for s in scalars]
        kind = storage(kind.value_type if pa.types.is_dictionary(kind) else kind)
    if pa.types.is_dictionary(kind):
        return expected(kind.value_type, scalars)
    scalars = [s if s is not None and s.is_valid else None for s in scalars]
    if pa.types.is_struct(kind):
        return {
            part.name: expected(part.type, [None if s is None else s[i] for s in scalars])
            for i, part in enumerate(kind)
        }
    if kind.num_fields:
        empty = [None] * getattr(kind, "list_size", 0)
        lists = [empty if s is None else list(s.values) for s in scalars]
        values = expected(kind.field(0).type, [s for each in lists for s in each])
        if pa.types.is_map(kind):
            values = dict(zip(["keys", "values"], values.values(), strict=True))
        return regrouped(values, np.cumsum([0, *map(len, lists)]))
    if re.search("string|binary", str(kind)):
        return [b"?" if s is None else s.as_buffer().to_pybytes() for s in scalars]
    if pa.types.is_temporal(kind):
        return [FILL if s is None else s.value for s in scalars]
    if pa.types.is_decimal(kind):
        return [FILL if s is None else pytest.approx(float(s.as_py()), 1e-15) for s in scalars]
    if pa.types.is_floating(kind):
        return [FILL if s is None else pytest.approx(s.as_py(), 0, 0, True) for s in scalars]
    return [FILL if s is None else s.as_py() for s in scalars]


def regrouped(values, splits):
    if isinstance(values, dict):
        return {name: regrouped(each, splits) for name, each in values.items()}
    return [values[splits[i] : splits[i + 1]] for i in range(len(splits) - 1)]


def fills(kind, path):
    kind = storage(kind)
    if pa.types.is_dictionary(kind):
        return fills(kind.value_type, path)
    if pa.types.is_map(kind):
        parts = {f"{path}.keys": kind.key_type, f"{path}.values": kind.item_type}
    elif pa.types.is_struct(kind):
        parts = {f"{path}.{part.name}": part.type for part in kind}
    elif kind.num_fields:
        lists = {} if pa.types.is_fixed_size_list(kind) else {path: []}
        return {**lists, **fills(kind.value_type, path)}
    else:
        return {path: "?" if re.search("string|binary", str(kind)) else FILL}
    inner = {name: v for each, part in parts.items() for name, v in fills(part, each).items()}
    return {path: [], **inner} if pa.types.is_map(kind) else inner


def would_be_rounded(column):
    if not pa.types.is_decimal(column.type):
        return False
    digits = (
        "".join(map(str, value.as_tuple().digits)) for value in column.drop_null().to_pylist()
    )
    return any(len(each.rstrip("0")) > 15 for each in digits)


def check(table, read):
    """`read(columns, fill_nulls)` gives all rows."""
    names = [name for name in table.column_names if table.column_names.count(name) == 1]
    good = [name for name in names if is_supported(table.schema.field(name).type)]
    for name in set(table.column_names).difference(good):
        with pytest.raises(ValueError, match="has no tensor|columns are named"):
            read([name], None)
    if rounded := [name for name in good if would_be_rounded(table[name])]:
        with pytest.raises(tf.errors.InvalidArgumentError, match="more digits"):
            read(rounded[:1], FILL)
        good = [name for name in good if name not in rounded]
    if good:
        values = {k: v for name in good for k, v in fills(table[name].type, name).items()}
        assert read(good, values) == {n: expected(table[n].type, list(table[n])) for n in good}


def through_dataset(path):
    def read(columns, fill_nulls):
        batches = arrow_ops.dataset(path, columns=columns, fill_nulls=fill_nulls)
        return rows_of(batches) if len(batches) else no_rows(batches.element_spec)

    return read


def no_rows(spec):
    return {name: no_rows(each) for name, each in spec.items()} if isinstance(spec, dict) else []


@pytest.mark.parametrize(
    "path", files("arrow/*/*.arrow_file") + files("arrow/*/*.stream"), ids=lambda p: p.name
)
def test_an_arrow_file(path):
    data = path.read_bytes()
    table = (pa.ipc.open_stream if path.suffix == ".stream" else pa.ipc.open_file)(data).read_all()

    def read(columns, fill_nulls):
        return plain(
            arrow_ops.decode_record_batch(
                data, table.schema, columns=columns, fill_nulls=fill_nulls
            )
        )

    check(table, read)
    check(table, through_dataset(path))


@pytest.mark.parametrize("path", files("parquet/*.parquet"), ids=lambda path: path.name)
def test_a_parquet_file(path):
    check(pq.read_table(path), through_dataset(path))
