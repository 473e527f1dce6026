"""Values come back exactly, and arrays come back as views."""

import gc
import sys

import ml_dtypes
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as st_numpy

from tests.objects import samples
from tests.objects.comparison import assert_same, lies_in, round_trip
from tf_arrow_ops import SerializationError, deserialize, serialize

SAMPLES = samples.STANDARD | {f"numpy {name}": value for name, value in samples.NUMPY.items()}
SAMPLES |= {
    "long text": ["é" * 100_000, b"x" * 100_000, {"k" * 100_000: 1}, 10**10_000],
    "long double": [np.ones(2, np.longdouble), np.clongdouble(1j)],
    "bfloat16": [np.ones((2, 3), ml_dtypes.bfloat16).T, ml_dtypes.float8_e4m3fn(2)],
    "matrix": np.ones((2, 2)).view(np.matrix),
}

keys = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters()) | st.binary() | st.dates(),
    lambda inner: st.frozensets(inner) | st.lists(inner).map(tuple),
    max_leaves=4,
)
arrays = st_numpy.arrays(
    st_numpy.scalar_dtypes() | st_numpy.nested_dtypes(max_leaves=3),
    st_numpy.array_shapes(min_dims=0, min_side=0, max_side=3),
)
values = st.recursive(
    keys
    | st.floats()
    | st.complex_numbers()
    | st.datetimes()
    | st.sets(keys)
    | arrays
    | arrays.map(np.transpose),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(keys, inner)
        | st.builds(samples.Example, inner)
    ),
    max_leaves=12,
)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_comes_back_exactly(name):
    assert_same(round_trip(SAMPLES[name]), SAMPLES[name])


@settings(max_examples=100)
@given(values)
def test_generated_values_come_back_exactly(value):
    assert_same(round_trip(value), value)


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy 1 has no StringDType")
def test_strings_of_any_length():
    array = np.array([["a", None], ["", "é"]], np.dtypes.StringDType(na_object=None))
    assert_same(round_trip(array), array)


def test_what_equality_overlooks_survives():
    assert round_trip(samples.STANDARD["deque"]).maxlen == 5
    assert round_trip(samples.STANDARD["defaultdict"]).default_factory is list
    assert all(array.flags.f_contiguous for array in round_trip(samples.NUMPY["fortran"]))
    assert round_trip(samples.NUMPY["structured"])[0].dtype.isalignedstruct
    masked, unmasked = round_trip(samples.NUMPY["masked"])
    assert (masked.mask.tolist(), masked.fill_value) == ([True, False], 9)
    assert unmasked.mask is np.ma.nomask


@pytest.mark.parametrize("dtype", ["f8", "?", "c8", "U3", "M8[s]", [("a", "i1"), ("b", "f4")]])
def test_an_array_after_a_short_string_is_an_aligned_view(dtype):
    buffer = serialize(["abc", np.ones(5, dtype)])
    array = deserialize(buffer)[1]
    assert lies_in(array, buffer)
    assert array.ctypes.data % 64 == 0
    with pytest.raises(ValueError, match="WRITEABLE"):
        array.flags.writeable = True


def test_arrays_pin_their_buffer():
    data = bytearray(serialize(np.arange(1000)))
    array = deserialize(data)
    with pytest.raises(BufferError):
        data.clear()
    del data
    gc.collect()
    assert array.sum() == 499_500


@pytest.mark.parametrize(
    "wrap", [bytes, memoryview, np.frombuffer, lambda data: memoryview(b"x" + data)[1:]]
)
def test_any_bytes_like_input_loads(wrap):
    value = [1.5, np.arange(3.0)]
    assert_same(deserialize(wrap(serialize(value).to_pybytes() + bytes(8))), value)


def test_input_that_is_not_bytes_is_a_type_error():
    with pytest.raises(TypeError, match="bytes-like object, found str"):
        deserialize("state.arrow")


def test_shared_values_are_stored_once_and_stay_shared():
    array, row = np.zeros(10_000), [1]
    buffer = serialize([array, {"again": (array, row)}, row])
    assert buffer.size < 1.1 * array.nbytes
    first, inner, last = deserialize(buffer)
    assert inner["again"][0] is first
    assert inner["again"][1] is last


def test_doubling_does_not_blow_up():
    value = [0]
    for _ in range(200):
        value = [value, value]
    loaded = round_trip(value)
    assert loaded[0] is loaded[1]


def test_cycles_from_lists_and_dicts_come_back():
    outer = {"items": []}
    outer["items"] += [(outer, 1), outer["items"]]
    loaded = round_trip(outer)
    assert loaded["items"][0][0] is loaded
    assert loaded["items"][1] is loaded["items"]


def test_other_cycles_are_refused():
    pair = ([],)
    pair[0].append(pair)
    example = samples.Example([])
    example.image.append(example)
    for value in (pair, example, example.image):
        with pytest.raises(SerializationError, match="contains itself"):
            serialize(value)


def _chain(length):
    links = [()]
    while len(links) < length:
        links.append((links[-1],))
    return links


def test_nesting_up_to_the_limit_comes_back():
    loaded, depth = round_trip(_chain(1000)[-1]), 1
    while loaded:
        loaded, depth = loaded[0], depth + 1
    assert depth == 1000


@pytest.mark.parametrize("value", [_chain(1001)[-1], _chain(1000)], ids=["direct", "shared"])
def test_deeper_nesting_is_refused(value):
    with pytest.raises(SerializationError, match="deeper than the limit of 1000"):
        serialize(value)


def test_one_entry_loads_without_the_others():
    entries = {"a": 1, 2: "b", (3, 4): [5], None: 6, "k" * 70_000: 7}
    buffer = serialize({"needs pickle": sys.exit} | entries)
    assert {key: deserialize(buffer, key=key) for key in entries} == entries
    assert deserialize(buffer, key=np.int8(2)) == "b"
    with pytest.raises(KeyError, match=r"\(8, 9\)"):
        deserialize(buffer, key=(8, 9))


def test_key_looks_through_dataclasses_and_other_mappings():
    assert deserialize(serialize(samples.Example(sys.exit, 3)), key="label") == 3
    assert deserialize(serialize(samples.STANDARD["counter"]), key="a") == 3
    with pytest.raises(SerializationError, match="key needs a stored dict, found list"):
        deserialize(serialize([1]), key=0)


def test_into_takes_a_buffer_or_a_function():
    value = {"a": np.arange(9), "b": "c"}
    expected = serialize(value)
    dirty = bytearray(b"\xff" * 5000)
    written = serialize(value, into=dirty)
    assert written.address == pa.py_buffer(dirty).address
    assert written.equals(expected)
    assert dirty[expected.size :] == b"\xff" * (5000 - expected.size)
    assert serialize(value, into=bytearray).equals(expected)


def test_an_object_can_be_written_back_over_the_memory_that_it_views():
    memory, arrays = bytearray(50_000), {name: np.arange(100) + ord(name) for name in "abc"}
    state = deserialize(serialize(arrays, into=memory))
    serialize(state | {"note": "x" * 500}, into=memory)
    assert_same(deserialize(memory), arrays | {"note": "x" * 500})


def test_into_refuses_what_it_cannot_fill():
    with pytest.raises(ValueError, match=r"holds 8 bytes and the object needs \d+"):
        serialize(1, into=bytearray(8))
    with pytest.raises(TypeError, match="writable"):
        serialize(1, into=bytes(5000))


def test_no_reference_is_leaked_or_lost():
    array, text = np.ones(3), "t" * 100_000
    counts = sys.getrefcount(array), sys.getrefcount(text)
    for _ in range(5):
        round_trip([array, text, {text: (array,)}, {text}])
        with pytest.raises(SerializationError):
            serialize([array, text, lambda: 0])
    gc.collect()
    assert (sys.getrefcount(array), sys.getrefcount(text)) == counts
    (loaded,) = round_trip([[1, 2]])
    assert sys.getrefcount(loaded) == 2
    assert gc.isenabled()


@pytest.mark.parametrize("kind", [list, tuple])
def test_one_entry_that_leads_back_to_its_dict(kind):
    whole = {"other": 1}
    whole["child"] = kind([np.arange(1000), "text" * 1000, whole])
    child = deserialize(serialize(whole), key="child")
    assert child[2]["child"] is child
    assert_same(child[:2], whole["child"][:2])
