"""The tf.data graph around the op that reads one step.

A checkpoint names an iterator's state by the chain of datasets above it. So the chain stays as
0.1.0 had it, for all the arguments that 0.1.0 had. native/schedule/passes.h has what flows in it.
"""

import importlib
import inspect
from collections.abc import Callable
from typing import Any

from tf_arrow_ops._plan.schedule import as_integer
from tf_arrow_ops._tensorflow import host
from tf_arrow_ops._tensorflow.autograph import unconverted
from tf_arrow_ops._tensorflow.passes import Passes

_TICKET_VERSION = 2


def build(passes: Passes, read: Callable[[Any, Any], Any]) -> Any:
    """`read` takes a tick and a key, and gives that batch."""
    tf, sampling = host.tensorflow(), passes.sampling

    @unconverted
    def ticks_of(ticket: Any) -> Any:
        count, first, key = host.ops().tf_ingest_open_arrow_pass(
            ticket, schedule=passes.schedule.attribute
        )
        key.set_shape([None])
        first.set_shape([])
        count.set_shape([])
        return tf.data.Dataset.from_tensors(key).repeat(count).enumerate(first)

    ticks = _ticket(passes).flat_map(ticks_of)
    # Counted before the reads: after them, a read that `ignore_errors` skips would fail the count.
    if passes.steps is None:
        ticks = ticks.apply(tf.data.experimental.assert_cardinality(tf.data.INFINITE_CARDINALITY))
    elif sampling.starts_midway:
        ticks = _at_most(ticks, passes.steps)
    else:
        ticks = ticks.apply(tf.data.experimental.assert_cardinality(passes.steps))
    result = _map_in_turn(ticks, read)
    if passes.steps is not None and sampling.skip_damage and not sampling.keeps_every_step:
        result = _at_most(result.filter(_has_rows), passes.steps)
    return _guard_sharding(result, passes)


@unconverted
def _has_rows(*batch: Any) -> Any:
    tf = host.tensorflow()
    return tf.shape(tf.nest.flatten(batch)[0])[0] > 0


def _map_in_turn(source: Any, function: Any) -> Any:
    """`map` on the calling thread, one element after another.

    Handing a step to TensorFlow's thread pool costs more than the step, and steps that ran side by
    side would each read ahead alone. Dataset.map has no argument for the first.
    """
    mapped = importlib.import_module("tensorflow.python.data.ops.map_op")._MapDataset
    function = unconverted(function)
    inline = {"use_inter_op_parallelism": False, "preserve_cardinality": True}
    if "force_synchronous" in inspect.signature(mapped.__init__).parameters:
        return mapped(source, function, force_synchronous=True, **inline)
    options = host.tensorflow().data.Options()  # TensorFlow 2.16.
    options.experimental_optimization.map_parallelization = False
    return mapped(source, function, **inline).with_options(options)


def _no_records() -> Any:
    tf = host.tensorflow()
    return tf.data.TFRecordDataset(tf.constant([], tf.string))


def _at_most(source: Any, length: int) -> Any:
    """The same elements, in a dataset whose `len` is `length` though a pass may be shorter.

    Without a length, Keras takes that of the first epoch for all. An endless repeat of nothing ends
    at once, but counts as infinite. It holds a file reader so that tf.distribute can shard it.
    """
    tf = host.tensorflow()
    nothing = tf.data.Dataset.range(1).flat_map(unconverted(lambda _: _no_records())).take(0)
    spec = source.element_spec
    alike = nothing.map(unconverted(lambda _: tf.experimental.Optional.empty(spec).get_value()))
    return source.concatenate(alike.filter(unconverted(lambda *_: False)).repeat()).take(length)


def _ticket(passes: Passes) -> Any:
    """A dataset of one element, which is another for each pass.

    A parallel map would run its input to the end, and a checkpoint would then lack the state from
    which an unseeded shuffle's later epochs come.
    """
    tf, sampling = host.tensorflow(), passes.sampling
    data = tf.data.Dataset
    rest = [_TICKET_VERSION, int(sampling.shard is None), sampling.start_step, 0, passes.seed]
    rest += map(as_integer, passes.schedule.facts.values())

    def begin(worker: Any, workers: Any, random: Any) -> Any:
        first = tf.concat([tf.stack([worker, workers, random]), tf.constant(rest, tf.int64)], 0)
        counter = tf.constant(passes.schedule.counter, tf.int64)
        ticket = host.ops().tf_ingest_begin_arrow_pass(counter, first)
        ticket.set_shape([None])  # One from 0.1.0 is shorter.
        return ticket

    seeds = data.range(1)
    if sampling.shuffle:
        seeds = data.zip((seeds, data.random(sampling.seed, rerandomize_each_iteration=True)))
    if (shard := sampling.shard) is not None:
        return _map_in_turn(seeds, lambda *values: begin(*shard, values[-1]))

    # tf.distribute shards the input of a flat_map that holds a file reader. Ours reads no file,
    # and its input counts 0, 1, 2..., so the first two numbers that are left to a worker are its
    # index, and that plus the number of workers.
    @unconverted
    def beside_a_reader(number: Any, value: Any) -> Any:
        pair = (number, value)
        return data.from_tensors(pair).concatenate(_no_records().map(unconverted(lambda _: pair)))

    numbered = unconverted(lambda *values: data.from_tensors(values[-1]).repeat().enumerate())
    two = seeds.flat_map(numbered).flat_map(beside_a_reader).take(2).batch(2, drop_remainder=True)
    return _map_in_turn(two, lambda n, values: begin(n[0], n[1] - n[0], values[0]))


def _guard_sharding(result: Any, passes: Passes) -> Any:
    """Rules out the two ways in which tf.distribute would silently lose rows."""
    tf, sampling = host.tensorflow(), passes.sampling
    is_sharded = sampling.shard is not None
    if not is_sharded and (sampling.is_seeded or not sampling.shuffle):
        return result
    policy = tf.data.experimental.AutoShardPolicy
    options = tf.data.Options()
    # AUTO would split a share again; or, where it cannot reach our flat_map, have each worker keep
    # every nth batch of a different shuffle.
    options.experimental_distribute.auto_shard_policy = policy.OFF if is_sharded else policy.FILE
    return result.with_options(options)
