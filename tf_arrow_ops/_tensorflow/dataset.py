"""`dataset`: from a source to its files, an index, a plan and a graph."""

from collections.abc import Sequence
from typing import Any

from tf_arrow_ops._format.tensors import as_names
from tf_arrow_ops._library import binding
from tf_arrow_ops._plan import locations, sampling, splitting
from tf_arrow_ops._plan.losses import Losses
from tf_arrow_ops._plan.schedule import Weighted, write_schedule
from tf_arrow_ops._sources.parts import kept_alive, open_parts
from tf_arrow_ops._sources.planning import plan_parts
from tf_arrow_ops._sources.schemas import all_names, common_schema, lacking
from tf_arrow_ops._tensorflow import fit, graph, host, restoring
from tf_arrow_ops._tensorflow.autograph import unconverted
from tf_arrow_ops._tensorflow.columns import Columns
from tf_arrow_ops._tensorflow.passes import Passes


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
    split: tuple[float, float] | None = None,
    weights: Sequence[float] | None = None,
    start_step: int = 0,
    resume: Any = None,
    on_error: str = "raise",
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
      shuffle: draws the rows in a random order, anew in each epoch.
      shuffle_buffer: how much is mixed at once: a number of rows, or a size such as "1GiB".
      seed: makes the sequence of shuffles repeatable.
      shard: (index, count) keeps one worker's share. Under tf.distribute, leave it out.
      equal_steps: gives all workers the same number of steps. With one seed and one global batch,
        a step then holds the same rows for any number of workers.
      split: (from, to), such as (0, 0.8), keeps that part of the rows, by a fixed rule.
      weights: one for each of a list of sources, which are mixed in these shares without end.
      start_step: the steps already taken, counted across epochs. The first pass starts there.
      resume: the `BackupAndRestore` that `fit` is given, which says where to start.
      on_error: "skip" leaves out damaged rows and logs them, up to 5% of an epoch.
      filter: a pyarrow expression. Only the rows that pass are read.
      types: {column: Arrow type}, to read those columns as. A value that does not fit is an error.
      read_mode: "mmap", "pread", or "auto", which maps files unless they are on a network.

    Raises:
      ValueError: for a bad argument, or a chosen column that is missing or has no tensor.
      tf.errors.OpError: for a file that is missing, unreadable, damaged or unlike the first.
    """
    wanted = sampling.check(
        batch_size=batch_size,
        drop_remainder=drop_remainder,
        shuffle=shuffle,
        shuffle_buffer=shuffle_buffer,
        seed=seed,
        shard=shard,
        equal_steps=equal_steps,
        split=split,
        weights=weights,
        on_error=on_error,
        start_step=start_step,
        resumes=resume is not None,
    )
    if resume is not None and not hasattr(resume, "_follow"):
        raise ValueError(f"resume is an arrow_ops.BackupAndRestore, found {resume!r}")
    if read_mode not in locations.READ_MODES:
        raise ValueError(f"read_mode is one of {locations.READ_MODES}, found {read_mode!r}")
    labels = [] if label is None else as_names(label, "label")
    names = None if columns is None else as_names(columns, "columns")
    tf, ops = host.tensorflow(), host.ops()

    losses = Losses()
    on_damage = losses.add if wanted.skip_damage else None
    opened = []
    for each, weight in sampling.sources_of(source, wanted):
        found = open_parts(each, filter, types, on_damage=on_damage)
        opened.append((splitting.split_with_filters(found, wanted.split), weight))
    parts = [part for own, _ in opened for part in own]
    schema = common_schema(parts, names, also=labels)
    chosen = Columns(schema, fill_nulls, all_names(parts))
    chosen.require_fills(lacking(parts, schema.names))
    sources = [
        Weighted(own, plan_parts(own, schema, shuffled=wanted.needs_sizes), weight)
        for own, weight in opened
    ]
    losses.check(parts)
    plan = locations.write_plan([plan for each in sources for plan in each.plans], read_mode)
    schedule = write_schedule(wanted, sources, schema)
    steps = binding.count_steps(schedule.attribute, plan, chosen.attribute, *wanted.worker)

    def read(tick: Any, key: Any) -> Any:
        tensors = ops.tf_ingest_read_arrow_step(
            key,
            tick,
            schedule=schedule.attribute,
            plan=plan,
            columns=chosen.attribute,
            dtypes=chosen.dtypes,
        )
        features = chosen.assemble(tensors, wanted.batch_size if drop_remainder else None)
        if label is None:
            return features
        targets = {name: features.pop(name) for name in labels}
        return features, targets[label] if isinstance(label, str) else targets

    passes = Passes(wanted, schedule, steps, wanted.seed or 0, resume)
    if resume is not None:
        resume._follow(passes)
    result = graph.build(passes, read)
    passes.attach(result)
    restoring.explain_misfits()
    if schedule.counter:
        fit.follow_keras()
    # While a function is traced, its graph outlives the Dataset object.
    keeper = result if tf.executing_eagerly() else tf.compat.v1.get_default_graph()
    keeper._arrow_tables = [*getattr(keeper, "_arrow_tables", ()), *kept_alive(parts)]
    return result
