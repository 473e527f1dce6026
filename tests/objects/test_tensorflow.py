"""TensorFlow's tensors as values, and decode_object."""

import random

import numpy as np
import pytest
import tensorflow as tf

from tests.objects import by_the_spec, samples
from tests.objects.comparison import assert_same, round_trip
from tests.objects.fixture_files import FIXTURES
from tests.objects.forgery import Forged, forge
from tf_arrow_ops import SerializationError, decode_object, serialize

GRID = np.arange(6).reshape(2, 3)
NUMBERS = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 "
NUMBERS += "float16 bfloat16 float32 float64 complex64 complex128"


def tensors():
    ragged = tf.ragged.constant([[[1.0], []], [], [[2.0, 3.0]]])
    return {
        **{name: tf.cast(GRID, name) for name in NUMBERS.split()},
        "scalar": tf.constant(1.5),
        "bool scalar": tf.constant(True),
        "empty": tf.zeros([0, 2]),
        "string": tf.constant(b"a\0"),
        "strings": tf.constant([["a", "é"], ["", "x" * 70_000]]),
        "no strings": tf.zeros([2, 0], tf.string),
        "ragged": ragged,
        "narrow splits": ragged.with_row_splits_dtype(tf.int32),
        "uniform": tf.RaggedTensor.from_uniform_row_length(tf.ragged.constant([["a"], []]), 2),
        "inner shape": tf.RaggedTensor.from_row_lengths(GRID, [0, 2]),
        "sparse": tf.sparse.from_dense([[0, 1.5], [0, 0]]),
        "sparse strings": tf.SparseTensor([[7]], ["a"], [2**40]),
    }


def assert_same_tensor(actual, expected):
    assert type(actual) is type(expected)
    assert tf.type_spec_from_value(actual) == tf.type_spec_from_value(expected)
    parts = [tf.nest.flatten(each, expand_composites=True) for each in (actual, expected)]
    assert_same(*([part.numpy() for part in each] for each in parts))


def test_tensors_come_back_exactly():
    expected = tensors() | {"quantized": tf.constant([1], tf.qint8)}
    for name, actual in round_trip(expected).items():
        assert_same_tensor(actual, expected[name])


def test_a_symbolic_tensor_is_refused():
    with pytest.raises(SerializationError, match="symbolic"):
        tf.function(serialize, autograph=False)(tf.constant(1))


def test_a_graph_decodes_every_kind_of_tensor_with_its_static_shape():
    expected = tensors()
    spec = {name: tf.type_spec_from_value(value) for name, value in expected.items()}
    decode = tf.function(lambda data: decode_object(data, spec), autograph=False)
    concrete = decode.get_concrete_function(tf.TensorSpec([], tf.string))
    for name, actual in concrete(tf.constant(serialize(expected).to_pybytes())).items():
        assert_same_tensor(actual, expected[name])
        assert concrete.structured_outputs[name].shape == expected[name].shape, name


@pytest.mark.parametrize(
    ("value", "spec", "expected"),
    [
        (3, tf.int32, 3),
        ([1, 2.5], tf.float32, [1.0, 2.5]),
        ([-np.inf, 3.4028235e38], tf.float32, [-np.inf, float(np.finfo("f4").max)]),
        ((True, np.False_), tf.bool, [True, False]),
        ([1j, np.complex64(2)], tf.complex64, [1j, 2]),
        (["é", b"\xff", np.str_("c")], tf.string, ["é".encode(), b"\xff", b"c"]),
        (np.array([["é", "🐍x"]]).T, tf.string, [["é".encode()], ["🐍x".encode()]]),
        (np.array([b"ab", b""]), tf.string, [b"ab", b""]),
        (np.asfortranarray(GRID), tf.int64, GRID.tolist()),
        (np.asfortranarray(GRID * 1j).astype(">c8"), tf.complex64, (GRID * 1j).tolist()),
        (np.array([5], "M8[s]"), tf.int64, [5]),
        (
            [GRID[0], GRID[1], [6, 7, 8]],
            tf.TensorSpec([None, 3], tf.int64),
            [*GRID.tolist(), [6, 7, 8]],
        ),
        ([], tf.TensorSpec([None, 3], tf.int64), []),
        ([[1, 2], [], GRID[1]], tf.RaggedTensorSpec([3, None], tf.int64), [[1, 2], [], [3, 4, 5]]),
        ([[["a"], []], []], tf.RaggedTensorSpec([None] * 3, tf.string), [[[b"a"], []], []]),
        ([[], GRID], tf.RaggedTensorSpec([None, None, 3], tf.int64, 1), [[], GRID.tolist()]),
        ([], tf.RaggedTensorSpec([None, None, 2], tf.int64, 1), []),
    ],
)
def test_plain_values_become_tensors(value, spec, expected):
    tensor = decode_object(serialize(value), spec)
    assert (
        tensor.to_list() if isinstance(tensor, tf.RaggedTensor) else tensor.numpy().tolist()
    ) == expected


def test_the_spec_picks_parts_through_every_container():
    stored = {
        "z": samples.Example(np.add, 4),
        7: [np.add, samples.Point(5, 6)],
        "a": samples.Point(8, 9),
    }
    spec = {
        "z": {"label": tf.int64},
        7: (None, samples.Point(tf.int64, tf.int64)),
        "a": {"y": tf.int8},
    }
    assert decode_object(serialize(stored), spec) == {
        "z": {"label": 4},
        7: (None, (5, 6)),
        "a": {"y": 9},
    }


def test_it_reads_what_pyarrow_serialize_wrote():
    data = (FIXTURES / "pyarrow-11.0.0.bin").read_bytes()
    _, text, *_, array = decode_object(data, {"post": [None, tf.string, None, None, tf.float64]})[
        "post"
    ]
    assert (text.numpy(), array.numpy().tolist()) == (b"hello", [5.0, 6.0])


def test_it_runs_in_a_dataset_and_a_saved_model(tmp_path):
    images = np.random.default_rng(0).integers(256, size=(20, 40, 40), dtype=np.uint8)
    records = [
        serialize({"image": image, "label": i}).to_pybytes() for i, image in enumerate(images)
    ]
    spec = {"image": tf.TensorSpec([40, 40], tf.uint8), "label": tf.TensorSpec([], tf.int32)}
    module = tf.Module()
    module.decode = tf.function(
        lambda data: decode_object(data, spec), [tf.TensorSpec([], tf.string)]
    )
    tf.saved_model.save(module, str(tmp_path))
    restored = tf.saved_model.load(str(tmp_path))

    (batch,) = tf.data.Dataset.from_tensor_slices(records).map(restored.decode, 4).batch(20)
    assert_same(
        [batch["image"].numpy(), batch["label"].numpy()], [images, np.arange(20, dtype="i4")]
    )
    operations = {
        each.type for each in module.decode.get_concrete_function().graph.get_operations()
    }
    assert operations == {"Placeholder", "TfIngestDecodeObject", "Identity"}


@pytest.mark.parametrize(
    ("value", "spec", "message"),
    [
        ({"a": {}}, {"a": {"b": tf.int64}}, r"object\['a'\]\['b'\]: there is no key 'b'"),
        ([1], [None, tf.int64], "no item 1 among 1"),
        ([1], {"a": tf.int64}, "expected a dict on the way, found list"),
        (np.ones(2), tf.float32, "expected float32, found float64"),
        (GRID, tf.TensorSpec([None, 2], tf.int64), r"shape \[None, 2\], found \[2, 3\]"),
        (300, tf.uint8, "expected uint8, found the int 300"),
        (2**24 + 1, tf.float32, "expected float32, found the int 16777217"),
        (2**53 + 1, tf.float64, "expected float64, found the int 9007199254740993"),
        (2**64, tf.int64, "beyond 64 bits"),
        (1e300, tf.float32, "expected float32, found a float beyond its range"),
        (1 - 1e300j, tf.complex64, "expected complex64, found a complex beyond its range"),
        (1.5, tf.int64, "expected int64, found float"),
        ([1, None], tf.int64, "found none"),
        ([[1], [2, 3]], tf.int64, "differ in shape"),
        ([1, [2]], tf.int64, "differ in shape"),
        ([[], 1], tf.int64, "differ in shape"),
        (np.ma.array([1]), tf.int64, "found 'numpy.masked'"),
        (np.add, tf.string, "found 'pickle'"),
        ([1], tf.RaggedTensorSpec([None, None], tf.int64), "found a scalar"),
        ([[1]], tf.RaggedTensorSpec([2, None], tf.int64), "expected 2 rows, found 1"),
        ([[1]], tf.RaggedTensorSpec([None, 2], tf.int64), "rows of length 2"),
        (GRID, tf.SparseTensorSpec(None, tf.int64), "expected a SparseTensor, found tensor"),
    ],
)
def test_a_value_that_does_not_fit_is_named(value, spec, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        decode_object(serialize(value), spec)


def test_bad_arguments_are_refused_before_any_op_runs():
    data = serialize(1).to_pybytes()
    with pytest.raises(ValueError, match="decode before batching"):
        decode_object(tf.constant([data]), tf.int64)
    with pytest.raises(ValueError, match="no tensor"):
        decode_object(data, {})
    with pytest.raises(TypeError, match=r"object\['a'\]: expected a tensor's spec"):
        decode_object(data, {"a": "int64"})
    with pytest.raises(TypeError, match="cannot make a tensor of variant"):
        decode_object(data, tf.variant)


def test_forged_structure_is_refused():
    splits = forge(Forged("tf.RaggedTensor", [None], np.arange(2), np.array([0, 9, 2])))
    with pytest.raises(tf.errors.DataLossError, match="row splits"):
        decode_object(splits, tf.RaggedTensorSpec([None, None], tf.int64))
    indices = forge(Forged("tf.SparseTensor", np.array([[5]]), np.arange(1), np.array([2])))
    with pytest.raises(tf.errors.DataLossError, match="outside its shape"):
        decode_object(indices, tf.SparseTensorSpec([None], tf.int64))
    with pytest.raises(tf.errors.InvalidArgumentError, match="rank is over the limit"):
        decode_object(by_the_spec.write([("list", [0])]), tf.int64)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="expand to more than"):
        decode_object(serialize([[[[]] * 1000] * 1000] * 1000), tf.int8)


def test_changed_bytes_decode_or_raise_an_op_error():
    values = {name: value for name, value in tensors().items() if name != "strings"}
    spec = {name: tf.type_spec_from_value(value) for name, value in values.items()}
    decode = tf.function(
        lambda data: decode_object(data, spec), [tf.TensorSpec([], tf.string)], autograph=False
    )
    chance, data, refused = random.Random(0), serialize(values).to_pybytes(), 0
    for _ in range(300):
        changed = bytearray(data)
        changed[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        try:
            decode(tf.constant(bytes(changed)))
        except tf.errors.OpError as error:
            assert not isinstance(error, tf.errors.InternalError)
            refused += 1
    assert refused > 30


def test_a_hash_of_all_64_bits_is_a_uint64():
    def decode(value):
        return decode_object(serialize(value).to_pybytes(), tf.uint64).numpy().tolist()

    assert decode([1, 2**63, 2**64 - 1]) == [1, 2**63, 2**64 - 1]
    for value in (2**64, -(2**63) - 1):
        with pytest.raises(tf.errors.InvalidArgumentError, match="beyond 64 bits"):
            decode(value)
