"""`dataset`: the tf.data graph around the op that reads one step."""

import importlib
import inspect
from collections.abc import Sequence
from typing import Any

from tf_arrow_ops._arguments import whole_number
from tf_arrow_ops._format.tensors import as_names
from tf_arrow_ops._library import binding, wire
from tf_arrow_ops._plan import locations
from tf_arrow_ops._sources.parts import kept_alive, open_parts
from tf_arrow_ops._sources.planning import plan_parts
from tf_arrow_ops._sources.schemas import all_names, common_schema, lacking
from tf_arrow_ops._tensorflow import host
from tf_arrow_ops._tensorflow.autograph import unconverted
from tf_arrow_ops._tensorflow.columns import Columns
from tf_ingest._sizes import parse_size

_LARGEST = 2**48


@unconverted
@host.op_errors()
def dataset(
    source: Any,
    *,
    columns: str | Sequence[str] | None = None,
    label: str | Sequence[str] | None = None,
    batch_size: int | None = None,
    drop_remainder: bool = False,
    fill_nulls: Any = None,
    shuffle: bool = False,
    shuffle_buffer: int | str = "256MiB",
    seed: int | None = None,
    shard: tuple[int, int] | None = None,
    equal_steps: bool = False,
    filter: Any = None,
    types: Any = None,
    read_mode: str = "auto",
) -> Any:
    """A tf.data.Dataset of batches: {column: tensor}, or (features, label) with `label`.

        train = dataset("s3://my-bucket/shards", label="label", batch_size=64, shuffle=True)
        model.fit(train, epochs=3)

    Args:
      source: a path, folder or glob on any scheme, or a list of them, holding Arrow files or
        streams, Feather or Parquet. Or a table in memory: pyarrow, pandas, Polars, DuckDB,
        Hugging Face, or a dict of arrays.
      columns: the columns to read; by default all. The others are not fetched.
      label: the column that is the label. A list of them gives a dict of labels.
      batch_size: rows in a batch, across files. None keeps the stored batches.
      drop_remainder: leaves out a last, smaller batch, and makes the batch dimension static.
      fill_nulls: the value of a null: one for all columns, or a dict by column. Without one, a
        null is an error.
      shuffle: shuffles files, batches and rows, anew in each epoch.
      shuffle_buffer: how much is mixed at once: a number of rows, or a size such as "1GiB".
      seed: makes the sequence of shuffles repeatable.
      shard: (index, count) keeps one worker's share. Under tf.distribute, leave it out.
      equal_steps: gives all workers the same number of rows, and so of batches, leaving out fewer
        rows than there are workers.
      filter: a pyarrow expression. Only the rows that pass are read.
      types: {column: Arrow type}, to read those columns as. A value that does not fit is an error.
      read_mode: "mmap", "pread", or "auto", which maps files unless they are on a network.

    Raises:
      ValueError: for a bad argument, or a chosen column that is missing or has no tensor.
      tf.errors.OpError: for a file that is missing, unreadable, damaged or unlike the first.
    """
    if batch_size is not None:
        batch_size = whole_number(batch_size, "batch_size", least=1)
    elif drop_remainder or equal_steps:
        raise ValueError("drop_remainder and equal_steps need a batch_size")
    if shuffle not in (True, False):
        raise ValueError(f"shuffle is True or False, found {shuffle!r}; see shuffle_buffer")
    if read_mode not in locations.READ_MODES:
        raise ValueError(f"read_mode is one of {locations.READ_MODES}, found {read_mode!r}")
    if seed is not None:
        seed = whole_number(seed, "seed", least=-(2**63))
    options = wire.pack(
        min(batch_size or 0, _LARGEST),
        bool(drop_remainder),
        bool(equal_steps),
        bool(shuffle),
        *_window(shuffle_buffer),
    )
    worker = None if shard is None else _worker(shard)
    labels = [] if label is None else as_names(label, "label")
    tf, ops = host.tensorflow(), host.ops()

    wanted = None if columns is None else as_names(columns, "columns")
    with host.op_errors():
        parts = open_parts(source, filter, types)
        schema = common_schema(parts, wanted, also=labels)
        chosen = Columns(schema, fill_nulls, all_names(parts))
        chosen.require_fills(lacking(parts, schema.names))
        plans = plan_parts(parts, schema, shuffled=shuffle)
        plan = locations.write_plan(plans, read_mode)
        schedule = options + wire.pack_list(
            [
                wire.pack(rows, min(size, 2**40))
                for each in plans
                for rows, size in zip(each.rows.tolist(), each.sizes_0_1.tolist(), strict=True)
                if rows
            ]
        )
        binding.check_plan(schedule, plan, chosen.attribute)

    def read(step: Any, epoch: Any) -> Any:
        tensors = ops.tf_ingest_read_arrow_step(
            epoch,
            step,
            schedule=schedule,
            plan=plan,
            columns=chosen.attribute,
            dtypes=chosen.dtypes,
        )
        features = chosen.assemble(tensors, batch_size if drop_remainder else None)
        if label is None:
            return features
        targets = {name: features.pop(name) for name in labels}
        return features, targets[label] if isinstance(label, str) else targets

    @unconverted
    def steps_of(epoch: Any) -> Any:
        count = ops.tf_ingest_count_arrow_steps(epoch[0], epoch[1], schedule=schedule)
        count.set_shape([])
        return tf.data.Dataset.from_tensors(epoch).repeat(count).enumerate()

    # Counted before the reads: after them, a read that `ignore_errors` skips would fail the count.
    count = tf.data.experimental.assert_cardinality(
        binding.count_steps(schedule, *(worker or (0, 1)))
    )
    result = _map_in_turn(
        tf, _epoch(tf, worker, shuffle, seed).flat_map(steps_of).apply(count), read
    )
    result = _guard_sharding(
        tf, result, is_sharded=worker is not None, unseeded=shuffle and seed is None
    )
    # While a function is traced, its graph outlives the Dataset object.
    keeper = result if tf.executing_eagerly() else tf.compat.v1.get_default_graph()
    keeper._arrow_tables = [*getattr(keeper, "_arrow_tables", ()), *kept_alive(parts)]
    return result


def _window(shuffle_buffer: int | str) -> tuple[bool, int]:
    """Whether the size counts rows, and the size."""
    if isinstance(shuffle_buffer, str) and not shuffle_buffer.strip().isdigit():
        return False, min(max(parse_size(shuffle_buffer), 1), _LARGEST)
    return True, min(whole_number(shuffle_buffer, "shuffle_buffer", least=1), _LARGEST)


def _worker(shard: Any) -> tuple[int, int]:
    if not isinstance(shard, Sequence) or len(shard) != 2:
        raise ValueError(f"shard is (index, count), found {shard!r}")
    index, count = (whole_number(each, "shard's index or count", least=0) for each in shard)
    if index >= count:
        raise ValueError(f"shard is (index, count) with index below count, found {shard!r}")
    return index, count


def _map_in_turn(tf: Any, source: Any, function: Any) -> Any:
    """`map` on the calling thread, one element after another.

    Handing a step to TensorFlow's thread pool costs more than the step, and steps that ran side by
    side would each read ahead alone. Dataset.map has no argument for the first.
    """
    mapped = importlib.import_module("tensorflow.python.data.ops.map_op")._MapDataset
    function = unconverted(function)
    inline = {"use_inter_op_parallelism": False, "preserve_cardinality": True}
    if "force_synchronous" in inspect.signature(mapped.__init__).parameters:
        return mapped(source, function, force_synchronous=True, **inline)
    options = tf.data.Options()  # TensorFlow 2.16.
    options.experimental_optimization.map_parallelization = False
    return mapped(source, function, **inline).with_options(options)


def _epoch(tf: Any, worker: tuple[int, int] | None, shuffle: bool, seed: int | None) -> Any:
    """A dataset of one element: [worker, workers, this epoch's seed].

    A parallel map would run its input to the end, and a checkpoint would then lack the state from
    which later epochs' seeds come.
    """
    data = tf.data.Dataset
    seeds = data.range(1)
    if shuffle:
        seeds = data.zip((seeds, data.random(seed, rerandomize_each_iteration=True)))
    if worker is not None:
        return _map_in_turn(tf, seeds, lambda *values: tf.stack([*worker, values[-1]]))

    # tf.distribute shards the input of a flat_map that holds a file reader. Ours reads no file,
    # and its input counts 0, 1, 2..., so the first two numbers that are left to a worker are its
    # index, and that plus the number of workers.
    @unconverted
    def beside_a_reader(number: Any, value: Any) -> Any:
        nothing = tf.data.TFRecordDataset(tf.constant([], tf.string))
        pair = (number, value)
        return data.from_tensors(pair).concatenate(nothing.map(unconverted(lambda _: pair)))

    numbered = unconverted(lambda *values: data.from_tensors(values[-1]).repeat().enumerate())
    two = seeds.flat_map(numbered).flat_map(beside_a_reader).take(2).batch(2, drop_remainder=True)
    return _map_in_turn(tf, two, lambda n, values: tf.stack([n[0], n[1] - n[0], values[0]]))


def _guard_sharding(tf: Any, result: Any, *, is_sharded: bool, unseeded: bool) -> Any:
    """Rules out the two ways in which tf.distribute would silently lose rows."""
    if not is_sharded and not unseeded:
        return result
    policy = tf.data.experimental.AutoShardPolicy
    options = tf.data.Options()
    # AUTO would split a share again; or, where it cannot reach our flat_map, have each worker keep
    # every nth batch of a different shuffle.
    options.experimental_distribute.auto_shard_policy = policy.OFF if is_sharded else policy.FILE
    return result.with_options(options)
