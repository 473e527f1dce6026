"""Each Arrow type, and what its nulls become."""

import datetime
import itertools
import json
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import decoded, ipc_bytes, plain, rows_of, write_ipc

TEXTS = ["", "short", "longer than the twelve bytes of a view", "é"]
BYTES = [text.encode() for text in TEXTS]
LISTS = [[1, 2], [], [3], [4, 5, 6]]
NUMBERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def variable_tensors(tensors, **metadata):
    rank = tensors[0].ndim
    storage = pa.StructArray.from_arrays(
        [
            pa.array([each.ravel() for each in tensors]),
            pa.array([each.shape for each in tensors], pa.list_(pa.int32(), rank)),
        ],
        ["data", "shape"],
    )
    marks = {
        "ARROW:extension:name": "arrow.variable_shape_tensor",
        "ARROW:extension:metadata": json.dumps(metadata),
    }
    return pa.table([storage], pa.schema([pa.field("x", storage.type, metadata=marks)]))


CUBES = np.arange(4 * 24, dtype=np.int16).reshape(4, 2, 3, 4)
MAP = pa.map_(pa.string(), pa.int32())
CASES = {
    "bool": (pa.array([True, False, False, True]), [True, False, False, True], tf.bool),
    **{
        name: (pa.array([0, 1, limits.min, limits.max], name), [0, 1, limits.min, limits.max], name)
        for name, limits in ((name, np.iinfo(name)) for name in NUMBERS)
    },
    **{
        name: (pa.array(np.array([0, -1.5, 2, np.inf], name)), [0, -1.5, 2, np.inf], name)
        for name in ("float16", "float32", "float64")
    },
    "bfloat16": (
        pa.ExtensionArray.from_storage(
            arrow_ops.bfloat16(), pa.array([0, 0x3F80, 0xC000, 0x3F00], pa.uint16())
        ),
        [0, 1, -2, 0.5],
        tf.bfloat16,
    ),
    **{
        str(kind): (pa.array(TEXTS, kind), BYTES, tf.string)
        for kind in (
            *(pa.string(), pa.large_string(), pa.string_view()),
            *(pa.binary(), pa.large_binary(), pa.binary_view()),
        )
    },
    "fixed_binary": (
        pa.array([b"ab", b"cd", b"\0\0", b"ef"], pa.binary(2)),
        [b"ab", b"cd", b"\0\0", b"ef"],
        tf.string,
    ),
    **{
        str(kind): (pa.array([0, 1, 2, 3], kind), [0, 1, 2, 3], f"int{kind.bit_width}")
        for kind in (
            *(pa.date32(), pa.time32("s"), pa.time64("ns")),
            *(pa.timestamp("us", "UTC"), pa.duration("ms")),
        )
    },
    **{
        str(kind): (
            pa.array([Decimal(text) for text in ("0", "1.10", "-0.07", "-12345.67")], kind),
            [0, 1.1, -0.07, -12345.67],
            tf.float64,
        )
        for kind in (pa.decimal32(9, 2), pa.decimal128(20, 2), pa.decimal256(50, 2))
    },
    "wide_decimal": (
        pa.array([10**30, -(10**30), 2**53, -(2**53)], pa.decimal128(38, 0)),
        [1e30, -1e30, 2.0**53, -(2.0**53)],
        tf.float64,
    ),
    "dictionary": (pa.array(TEXTS[::-1]).dictionary_encode(), BYTES[::-1], tf.string),
    "dictionary_of_lists": (
        pa.DictionaryArray.from_arrays(
            pa.array([200, 0, 0, 3], pa.uint8()), pa.array(LISTS + [[9]] * 197)
        ),
        [[9], [1, 2], [1, 2], [4, 5, 6]],
        tf.int64,
    ),
    "run_ends": (pa.RunEndEncodedArray.from_arrays([1, 3, 4], [7, 8, 9]), [7, 8, 8, 9], tf.int64),
    **{
        make.__name__: (pa.array(LISTS, make(pa.int32())), LISTS, tf.int32)
        for make in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)
    },
    "nested_lists": (
        pa.array([[[1], []], [], [[2, 3]], [[]]]),
        [[[1], []], [], [[2, 3]], [[]]],
        tf.int64,
    ),
    "fixed_lists": (
        pa.array(CUBES[:, :, 0].tolist(), pa.list_(pa.list_(pa.int16(), 4), 2)),
        CUBES[:, :, 0].tolist(),
        tf.int16,
    ),
    "list_of_fixed": (
        pa.array([[[1, 2]], [], [[3, 4], [5, 6]], []], pa.list_(pa.list_(pa.int8(), 2))),
        [[[1, 2]], [], [[3, 4], [5, 6]], []],
        tf.int8,
    ),
    "fixed_of_lists": (
        pa.array([[each, [0]] for each in LISTS], pa.list_(pa.list_(pa.int8()), 2)),
        [[each, [0]] for each in LISTS],
        tf.int8,
    ),
    "tensor": (pa.FixedShapeTensorArray.from_numpy_ndarray(CUBES), CUBES.tolist(), tf.int16),
    "permuted_tensor": (
        pa.ExtensionArray.from_storage(
            pa.fixed_shape_tensor(pa.int16(), [2, 3, 4], permutation=[2, 0, 1]),
            pa.array(CUBES.reshape(4, -1).tolist(), pa.list_(pa.int16(), 24)),
        ),
        CUBES.transpose(0, 3, 1, 2).tolist(),
        tf.int16,
    ),
    "hugging_face_audio": (
        pa.array([{"path": text, "bytes": text.encode() * 2} for text in TEXTS]),
        {"path": BYTES, "bytes": [each * 2 for each in BYTES]},
        tf.string,
    ),
    "list_of_structs": (
        pa.array([[{"a": i, "b": [i] * 2} for i in each] for each in LISTS]),
        {"a": LISTS, "b": [[[i] * 2 for i in each] for each in LISTS]},
        tf.int64,
    ),
    "map": (
        pa.array([[("a", 1), ("b", 2)], [], [("c", 3)], []], MAP),
        {"keys": [[b"a", b"b"], [], [b"c"], []], "values": [[1, 2], [], [3], []]},
        tf.string,
    ),
    "map_of_maps": (
        pa.array([[(1, [("a", 2)]), (3, [])], [], [(4, [("b", 5)])], []], pa.map_(pa.int8(), MAP)),
        {
            "keys": [[1, 3], [], [4], []],
            "values": {
                "keys": [[[b"a"], []], [], [[b"b"]], []],
                "values": [[[2], []], [], [[5]], []],
            },
        },
        tf.int8,
    ),
}
TABLE = pa.table({"id": range(4), **{name: array for name, (array, _, _) in CASES.items()}})


def pick(expected, rows):
    if isinstance(expected, dict):
        return {name: pick(each, rows) for name, each in expected.items()}
    return [expected[row] for row in rows]


@pytest.mark.parametrize("name", CASES)
def test_a_type_decodes(name):
    array, expected, dtype = CASES[name]
    tensors = decoded(array)
    assert plain(tensors) == expected
    assert tf.nest.flatten(tensors)[0].dtype == tf.as_dtype(dtype)
    assert plain(decoded(array[1:3])) == pick(expected, [1, 2])
    assert plain(decoded(array[:0])) == pick(expected, [])


@pytest.mark.parametrize("source", ["slices in memory", "zstd file", "lz4 stream", "our shards"])
def test_every_type_survives_shuffling_and_rebatching(source, tmp_path):
    if source == "slices in memory":
        data = pa.concat_tables([TABLE[:1], TABLE[1:3], TABLE[3:]])
    elif source == "our shards":
        data = arrow_ops.write_dataset(TABLE, tmp_path, rows_per_batch=3, shard_bytes=1)
    else:
        codec, form = source.split()
        new = getattr(pa.ipc, f"new_{form}")
        data = write_ipc(tmp_path / "data", TABLE, new=new, rows=3, compression=codec)
    rows = rows_of(arrow_ops.dataset(data, batch_size=3, shuffle=True, seed=1))
    order = rows.pop("id")
    assert sorted(order) == [0, 1, 2, 3]
    assert rows == {name: pick(expected, order) for name, (_, expected, _) in CASES.items()}


def test_shapes_are_static():
    names = ["tensor", "permuted_tensor", "list_of_fixed", "fixed_of_lists", "string"]
    spec = arrow_ops.dataset(TABLE, columns=names, batch_size=2, drop_remainder=True).element_spec
    assert [spec[name].shape.as_list() for name in names] == [
        [2, 2, 3, 4],
        [2, 4, 2, 3],
        [2, None, 2],
        [2, 2, None],
        [2],
    ]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_variable_shape_tensors_are_ragged(order):
    tensors = [np.arange(np.prod(s)).reshape(s) for s in [(2, 3, 4), (1, 0, 2), (3, 1, 2)]]
    table = variable_tensors(tensors, permutation=order)
    result = arrow_ops.decode_record_batch(ipc_bytes(table), table.schema)["x"]
    assert result.to_list() == [each.transpose(order).tolist() for each in tensors]


def test_a_variable_shape_must_fit_its_values():
    table = variable_tensors([np.arange(77 * 2).reshape(77, 2)])
    data = ipc_bytes(table).replace(np.int32([77, 2]).tobytes(), np.int32([77, 3]).tobytes())
    with pytest.raises(tf.errors.DataLossError, match="154 values, which do not fit its shape"):
        arrow_ops.decode_record_batch(data, table.schema)


NULLS = {
    "number": (pa.array([1, None, 3]), -1, [1, -1, 3]),
    "float": (pa.array([None, 2.0], pa.float32()), 0.5, [0.5, 2]),
    "bool": (pa.array([False, None]), True, [False, True]),
    "view": (pa.array(["a", None], pa.string_view()), "?", [b"a", b"?"]),
    "date": (pa.array([None, 5], pa.date32()), datetime.date(1970, 1, 3), [2, 5]),
    "decimal": (pa.array([None, Decimal("1.5")]), Decimal("2.5"), [2.5, 1.5]),
    "index": (pa.array(["a", None]).dictionary_encode(), "?", [b"a", b"?"]),
    "dictionary_value": (pa.DictionaryArray.from_arrays([1, 0], [None, 4]), 9, [4, 9]),
    "run": (pa.RunEndEncodedArray.from_arrays([2, 3], [None, 1]), 9, [9, 9, 1]),
    "list": (pa.array([[1], None]), [], [[1], []]),
    "list_item": (pa.array([[1, None], None]), 9, [[1, 9], []]),
    "fixed_list": (pa.array([None, [1, 2]], pa.list_(pa.int8(), 2)), 9, [[9, 9], [1, 2]]),
    "struct": (
        pa.array([{"a": 1, "b": "x"}, None]),
        {"a": 9, "b": "?"},
        {"a": [1, 9], "b": [b"x", b"?"]},
    ),
}


@pytest.mark.parametrize("name", NULLS)
def test_a_null_is_filled_or_is_an_error(name):
    array, fill, expected = NULLS[name]
    assert plain(decoded(array, fill_nulls={"x": fill})) == expected
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"column 'x(\.a)?' has nulls"):
        decoded(array)


def test_a_null_list_hides_the_values_under_it():
    array = pa.ListArray.from_arrays([0, 2, 3], [None, 7, 8], mask=pa.array([True, False]))
    assert plain(decoded(array, fill_nulls={"x": []})) == [[], [8]]


@pytest.mark.parametrize(
    ("kind", "value"),
    [("uint8", -1), ("int8", 300), ("int32", 0.5), ("int32", np.nan), ("string", 0), ("bool", 2)],
)
def test_a_fill_is_never_bent_to_fit(kind, value):
    array = pa.array([None], kind)
    with pytest.raises(ValueError, match="does not fit 'x'"):
        decoded(array, fill_nulls={"x": value})
    with pytest.raises(tf.errors.InvalidArgumentError, match="has nulls, and .* does not fit"):
        decoded(array, fill_nulls=value)


def test_fill_nulls_refuses_an_unknown_column():
    with pytest.raises(ValueError, match="names 'y', but there is no such column"):
        decoded(pa.array([1]), fill_nulls={"y": 0})


def test_an_unsupported_column_matters_only_if_chosen(tmp_path):
    union = pa.UnionArray.from_dense(
        pa.array([0, 1], pa.int8()), pa.array([0, 0], pa.int32()), [pa.array([1]), pa.array(["a"])]
    )
    path = write_ipc(tmp_path / "f", pa.table({"u": union, "n": pa.nulls(2), "id": [5, 6]}))
    assert rows_of(arrow_ops.dataset(path, columns="id")) == {"id": [5, 6]}
    with pytest.raises(ValueError, match="column 'u' is of type dense_union"):
        arrow_ops.dataset(path)


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_a_numpy_time_fills_in_the_column_s_unit(unit):
    instant = np.datetime64("1970-01-02", unit)
    assert plain(decoded(pa.array([None], pa.timestamp("ms")), fill_nulls=instant)) == [86_400_000]
    span = instant - np.datetime64(0, unit)
    assert plain(decoded(pa.array([None], pa.duration("s")), fill_nulls=span)) == [86_400]
    assert plain(decoded(pa.array([None], pa.duration("s")), fill_nulls=np.timedelta64(0))) == [0]


def test_nanoseconds_fill_a_time_of_day_or_an_integer():
    span = np.timedelta64(5000, "ns")
    assert plain(decoded(pa.array([None], pa.time64("us")), fill_nulls=span)) == [5]
    assert plain(decoded(pa.array([None], pa.int64()), fill_nulls=span)) == [5000]
    with pytest.raises(ValueError, match="does not fit"):
        decoded(pa.array([None], pa.duration("s")), fill_nulls={"x": span})
