"""What fixtures/graphs-0.1.0 holds. Run by 0.1.0 in an empty folder, this file writes it.

`write_version_2`, called in a copy of that folder, writes fixtures/graphs-v2.
"""

import json
import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import tensorflow as tf

import tf_arrow_ops as arrow_ops

HERE = "/proc/self/cwd"  # Graphs hold absolute paths, and these work in any copy of the folder.
ROWS = 120
TAKEN = 3
CHECKPOINTED = {
    "ordered": ("shards", {"batch_size": 16}),
    "shuffled": ("shards", {"batch_size": 16, "shuffle": True, "seed": 7, "shuffle_buffer": 40}),
    "windows": ("shards", {"batch_size": 16, "shuffle": True, "shuffle_buffer": "1KiB"}),
    "as_stored": ("shards", {"shuffle": True, "seed": 1, "shuffle_buffer": 30}),
    "share": ("shards", {"batch_size": 7, "shard": (1, 2)}),
    "equal_share": (
        "shards",
        {"batch_size": 7, "shard": (2, 3), "equal_steps": True, "shuffle": True, "seed": 2},
    ),
    "parquet": ("sales", {"batch_size": 16, "shuffle": True, "seed": 3, "shuffle_buffer": "1KiB"}),
}
SHUFFLED = {"batch_size": 6, "shuffle": True, "seed": 7, "shuffle_buffer": 40}
VERSION_2 = {
    "share": ("shards", {**SHUFFLED, "shard": (1, 2), "equal_steps": True, "split": (0.1, 0.9)}),
    "windows": ("sales", {**SHUFFLED, "start_step": 25, "filter": pc.field("id") >= 30}),
    "mixture": (["shards", "sales"], {**SHUFFLED, "weights": [2, 1]}),
}


def of_version_2(name):
    """Endless, so that the steps after a checkpoint pass into later epochs."""
    source, options = VERSION_2[name]
    paths = f"{HERE}/{source}" if isinstance(source, str) else [f"{HERE}/{each}" for each in source]
    return arrow_ops.dataset(paths, columns="id", **options).repeat()


def checkpointed(name):
    folder, options = CHECKPOINTED[name]
    return arrow_ops.dataset(f"{HERE}/{folder}", **options)


def fix_times():
    """A graph knows a local file by its size and time, and git keeps no times."""
    for path in [*Path("shards").rglob("*"), *Path("sales").rglob("*")]:
        os.utime(path, (1_000_000_000, 1_000_000_000))


def record_batch():
    return pa.record_batch({"id": [1, None], "tokens": [[7], [8, 9]]})


def write_data():
    ids = np.arange(ROWS)
    names = [f"row {i}" for i in ids]
    data = {"id": ids, "name": names, "x": np.float32(ids[:, None] * [1, -1])}
    arrow_ops.write_dataset(data, "shards", rows_per_batch=11, shard_bytes=3000)
    for year in (0, 1):
        Path(f"sales/year={year}").mkdir(parents=True)
        table = pa.table({"id": ids, "name": names}).slice(60 * year, 60)
        pq.write_table(table, f"sales/year={year}/part-0.parquet", row_group_size=25)
    fix_times()


def write_model():
    def function(body, *signature):
        return tf.function(body, input_signature=signature, autograph=False)

    def total():
        data = arrow_ops.dataset(f"{HERE}/shards", batch_size=50, shuffle=True, seed=1)
        return data.reduce(np.int64(0), lambda sum_, batch: sum_ + tf.reduce_sum(batch["id"]))

    text, schema = tf.TensorSpec([], tf.string), record_batch().schema
    model = tf.Module()
    model.encode = function(arrow_ops.encode_tensor, tf.TensorSpec(None, tf.int32))
    model.decode = function(lambda data: arrow_ops.decode_tensor(data, tf.int32), text)
    model.rows = function(
        lambda data: arrow_ops.decode_record_batch(data, schema, fill_nulls={"id": -1}), text
    )
    model.object = function(lambda data: arrow_ops.decode_object(data, {"x": tf.int64}), text)
    model.total = function(total)
    tf.saved_model.save(model, "model")
    Path("model/fingerprint.pb").unlink()


def write_graphs():
    graphs = {
        "shards": checkpointed("shuffled"),
        "sales": arrow_ops.dataset(f"{HERE}/sales", batch_size=16, filter=pc.field("id") >= 30),
    }
    for name, data in graphs.items():
        Path(f"{name}.graph").write_bytes(data._as_serialized_graph().numpy())


def write_checkpoints():
    left = {}
    for name in CHECKPOINTED:
        iterator = iter(checkpointed(name))
        for _ in range(TAKEN):
            next(iterator)
        tf.train.Checkpoint(iterator=iterator).write(f"checkpoints/{name}")
        left[name] = sorted(row for batch in iterator for row in batch["id"].numpy().tolist())
    Path("checkpoints/rows_left.txt").write_text(json.dumps(left) + "\n")


def write_version_2(folder):
    steps = {}
    for name in VERSION_2:
        data = of_version_2(name)
        (folder / f"{name}.graph").write_bytes(data._as_serialized_graph().numpy())
        iterator = iter(data)
        steps[name] = [next(iterator)["id"].numpy().tolist() for _ in range(TAKEN)]
        tf.train.Checkpoint(iterator=iterator).write(str(folder / name))
        steps[name] += [next(iterator)["id"].numpy().tolist() for _ in range(20)]
    (folder / "steps.txt").write_text(json.dumps(steps) + "\n")


if __name__ == "__main__":
    write_data()
    write_model()
    write_graphs()
    write_checkpoints()
