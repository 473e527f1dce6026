"""Rows per CPU second from the page cache. Each timing includes starting its iterator."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import tensorflow as tf
from pyarrow import feather

import tf_arrow_ops as arrow_ops
from benchmarks import results

tf.get_logger().setLevel("ERROR")  # It takes one function for each pipeline for retracing.

IMAGE = (224, 224, 3)
IN_MEMORY = "Tensors already in memory"
OURS = "tf_arrow_ops"
SHUFFLED = "tf_arrow_ops, shuffled"
UNCHECKED = "tf_arrow_ops, with no checksums"
SHORT = "tf_arrow_ops, short epochs"
EXAMPLES = "TFRecord, parse_example"


def read_every_byte(images: Any) -> Any:
    """The cheapest consumer that does: it sums them eight at a time."""
    return tf.reduce_sum(tf.bitcast(tf.reshape(images, [-1, 8]), tf.int64))


def drain(dataset: Any, consume: Callable[[Any], Any]) -> Callable[[], Any]:
    """A function that runs the dataset through `consume` inside TensorFlow, and sums it all."""
    run = tf.function(lambda: dataset.reduce(tf.constant(0, tf.int64), lambda n, x: n + consume(x)))
    return lambda: int(run())


def _in_memory(dataset: Any) -> Any:
    cached = dataset.cache()
    cached.reduce(0, lambda count, _: count + 1)
    return cached


def _repeated(dataset: Any, passes: int) -> tuple[Any, int]:
    return dataset.repeat(passes), passes


def _listed(shards: Path, passes: int, batch_size: int, shuffle: bool = False) -> tuple[Any, int]:
    """One long epoch, as real data gives. Starting an epoch costs some milliseconds."""
    dataset = arrow_ops.dataset([shards] * passes, batch_size=batch_size, shuffle=shuffle, seed=0)
    return dataset, passes


def _parsed(
    path: str, passes: int, batch_size: int | None, parse: Callable[[Any], Any]
) -> tuple[Any, int]:
    """The same, of TFRecords."""
    records = tf.data.TFRecordDataset([path] * passes)
    return (records.batch(batch_size) if batch_size else records).map(parse), passes


def _records(path: Path, records: Iterable[bytes]) -> str:
    with tf.io.TFRecordWriter(str(path)) as writer:
        for record in records:
            writer.write(record)
    return str(path)


def _example(**features: Any) -> bytes:
    example = tf.train.Example()
    for name, values in features.items():
        kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
        getattr(example.features.feature[name], kind).value.extend(values)
    return example.SerializeToString()


def report_speeds(
    name: str, title: str, timings: Mapping[str, results.Timing], rows: Mapping[str, int], peer: str
) -> dict[str, float]:
    """Returns rows per CPU second."""
    speeds = {label: rows[label] / timing.cpu_seconds for label, timing in timings.items()}
    table = [
        [label, speed, speed / speeds[peer], rows[label] / timings[label].seconds]
        for label, speed in speeds.items()
    ]
    header = ["Pipeline", "Rows per CPU second", f"Times {peer.split(', ')[-1]}", "Rows per second"]
    results.report(f"arrow-{name}", title, header, table)
    return speeds


def _without_checksums(shards: list[str], folder: Path) -> Path:
    """The same bytes, but for a footer that claims no checksums."""
    folder.mkdir()
    for number, shard in enumerate(shards):
        data = Path(shard).read_bytes()
        end = len(data) - int.from_bytes(data[-10:-6], "little") - 10
        footer = data[end:].replace(b"shard_version", b"shard_unknown").replace(b"TFIC", b"none")
        with open(folder / f"{number:05}.arrow", "wb") as file:
            for start in range(0, end, 16 << 20):
                file.write(data[start : min(start + (16 << 20), end)])
            file.write(footer)
    return folder


def _compare(
    name: str,
    title: str,
    pipelines: Mapping[str, tuple[Any, int]],
    consume: Callable[[Any], Any],
    rows: int,
    runs: int,
) -> dict[str, float]:
    """`pipelines` gives each dataset and its passes over the rows: the faster get more."""
    contenders = {label: drain(dataset, consume) for label, (dataset, _) in pipelines.items()}
    sums = {label: work() for label, work in contenders.items()}  # Also warms them up.
    first, (_, first_passes) = next(iter(pipelines.items()))
    for label, (_, passes) in pipelines.items():
        if (sums[label] * first_passes - sums[first] * passes) % 2**64:
            raise AssertionError(f"{label} and {first} read different data")
    counts = {label: rows * passes for label, (_, passes) in pipelines.items()}
    return report_speeds(name, title, results.in_turn(contenders, runs), counts, EXAMPLES)


def images(folder: Path, scale: float, runs: int) -> None:
    rows = 64 * max(1, round(48 * scale))
    pixels = np.random.default_rng(0).integers(0, 256, (rows, *IMAGE), np.uint8)
    shards = arrow_ops.write_dataset({"image": pixels}, folder / "shards")
    column = pa.FixedShapeTensorArray.from_numpy_ndarray(pixels)
    feather.write_feather(
        pa.table({"image": column}), folder / "plain", "uncompressed", chunksize=64
    )
    examples = _records(folder / "examples", (_example(image=[each.tobytes()]) for each in pixels))

    def parse(batch: Any) -> Any:
        image = tf.io.parse_example(batch, {"image": tf.io.FixedLenFeature([], tf.string)})["image"]
        return {"image": tf.reshape(tf.io.decode_raw(image, tf.uint8), [-1, *IMAGE])}

    in_memory = _in_memory(tf.data.Dataset.from_tensor_slices({"image": pixels}).batch(64))
    pipelines = {
        IN_MEMORY: _repeated(in_memory, 20),
        OURS: _listed(folder / "shards", 20, 64),
        UNCHECKED: _listed(_without_checksums(shards, folder / "unchecked"), 20, 64),
        SHUFFLED: _listed(folder / "shards", 4, 64, shuffle=True),
        "tf_arrow_ops, pyarrow's file": _listed(folder / "plain", 4, 64),
        EXAMPLES: _parsed(examples, 1, 64, parse),
    }
    title = f"{rows:,} images of 224×224×3, batches of 64, every byte read"
    speeds = _compare("images", title, pipelines, lambda x: read_every_byte(x["image"]), rows, runs)
    share = speeds[OURS] / speeds[IN_MEMORY]
    results.target("share of the speed of tensors in memory", share, at_least=0.8)
    results.target("cost of checksums", speeds[UNCHECKED] / speeds[OURS] - 1, at_most=0.1)


def floats(folder: Path, scale: float, runs: int) -> None:
    rows = 1024 * max(1, round(128 * scale))
    matrix = np.random.default_rng(0).random((rows, 40), np.float32)
    names = [f"f{i}" for i in range(40)]
    arrow_ops.write_dataset(dict(zip(names, matrix.T, strict=True)), folder / "shards")
    examples = _records(
        folder / "examples",
        (_example(**{n: [v] for n, v in zip(names, row, strict=True)}) for row in matrix.tolist()),
    )
    spec = {name: tf.io.FixedLenFeature([], tf.float32) for name in names}
    raw_rows = _records(folder / "rows", (row.tobytes() for row in matrix))
    raw_blocks = _records(folder / "blocks", (b.T.tobytes() for b in matrix.reshape(-1, 1024, 40)))

    def split_rows(batch: Any) -> Any:
        values = tf.transpose(tf.io.decode_raw(batch, tf.float32))
        return dict(zip(names, tf.unstack(values, 40), strict=True))

    def split_block(record: Any) -> Any:
        values = tf.reshape(tf.io.decode_raw(record, tf.float32), [40, 1024])
        return dict(zip(names, tf.unstack(values), strict=True))

    pipelines = {
        OURS: _listed(folder / "shards", 40, 1024),
        SHORT: _repeated(arrow_ops.dataset(folder / "shards", batch_size=1024), 20),
        SHUFFLED: _listed(folder / "shards", 32, 1024, shuffle=True),
        "TFRecord, decode_raw, a row in a record": _parsed(raw_rows, 4, 1024, split_rows),
        "TFRecord, decode_raw, a batch in a record": _parsed(raw_blocks, 40, None, split_block),
        EXAMPLES: _parsed(examples, 1, 1024, lambda batch: tf.io.parse_example(batch, spec)),
    }

    def consume(batch: Any) -> Any:
        return tf.reduce_sum(tf.cast(tf.bitcast(batch["f0"], tf.int32), tf.int64))

    title = f"{rows:,} rows of 40 float columns, batches of 1,024, one column read"
    speeds = _compare("floats", title, pipelines, consume, rows, runs)
    best_raw = max(speed for label, speed in speeds.items() if "decode_raw" in label)
    results.target("times parse_example", speeds[OURS] / speeds[EXAMPLES], at_least=20)
    results.target("the same, in short epochs", speeds[SHORT] / speeds[EXAMPLES], at_least=20)
    results.target("the same, shuffled", speeds[SHUFFLED] / speeds[EXAMPLES], at_least=15)
    results.target("times the best decode_raw", speeds[OURS] / best_raw, at_least=1.5)


def tokens(folder: Path, scale: float, runs: int) -> None:
    rows = 256 * max(1, round(256 * scale))
    random = np.random.default_rng(0)
    lists = [random.integers(0, 50_000, size).tolist() for size in random.integers(16, 240, rows)]
    texts = [random.bytes(size).hex().encode() for size in random.integers(8, 100, rows)]
    arrow_ops.write_dataset({"tokens": lists, "text": texts}, folder / "shards")
    examples = _records(
        folder / "examples",
        (_example(tokens=a, text=[b]) for a, b in zip(lists, texts, strict=True)),
    )
    spec = {"tokens": tf.io.RaggedFeature(tf.int64), "text": tf.io.FixedLenFeature([], tf.string)}

    def consume(batch: Any) -> Any:
        letters = tf.cast(tf.reduce_sum(tf.strings.length(batch["text"])), tf.int64)
        return tf.reduce_sum(batch["tokens"].flat_values) + letters

    for size in (1024, 256):
        ours = arrow_ops.dataset(folder / "shards", batch_size=size)
        pipelines = {
            IN_MEMORY: _repeated(_in_memory(ours), 16),
            OURS: _listed(folder / "shards", 16, size),
            SHUFFLED: _listed(folder / "shards", 8, size, shuffle=True),
            EXAMPLES: _parsed(examples, 3, size, lambda batch: tf.io.parse_example(batch, spec)),
        }
        title = f"{rows:,} rows of 16 to 240 tokens and 16 to 200 letters, batches of {size:,}"
        speeds = _compare(f"tokens-{size}", title, pipelines, consume, rows, runs)
        results.target("times parse_example", speeds[OURS] / speeds[EXAMPLES], at_least=5)
