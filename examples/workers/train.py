"""One worker of a MultiWorkerMirroredStrategy job on what pack_photos.py wrote.

    python -m examples.workers.train s3://my-bucket/photos s3://my-bucket/run

Start it on every worker, with TF_CONFIG set or under srun. Each reads only its share. Checkpoints
go to RUN/checkpoints and profiles to RUN/logs. After any worker dies, start the job again, on any
number of workers that divides the global batch: it goes on from the last checkpoint's step, with
the rows that it would have had.
"""

import argparse
import json
import os
import time
from typing import Any

import keras
import tensorflow as tf

import tf_arrow_ops as arrow_ops
import tf_darshan
import tf_s3e_filesystem  # noqa: F401  (registers s3://)
from examples.studies.timing import untuned
from examples.train_photos import small_classifier

GLOBAL_BATCH = 128


def join_cluster() -> tuple[Any, int, int]:
    """The strategy, this worker's index, and the number of workers."""
    resolvers = tf.distribute.cluster_resolver
    if "TF_CONFIG" in os.environ:
        cluster = resolvers.TFConfigClusterResolver()
    else:
        cluster = resolvers.SlurmClusterResolver()
    count = cluster.cluster_spec().num_tasks("worker")
    return tf.distribute.MultiWorkerMirroredStrategy(cluster), cluster.task_id, count


def slowed(data: Any, seconds: float) -> Any:
    """The same batches, as late as they would be on a host in trouble."""

    def late(*batch: Any) -> Any:
        with tf.control_dependencies([tf.py_function(lambda: time.sleep(seconds), [], [])]):
            return tf.nest.map_structure(tf.identity, batch)

    return data.map(late, num_parallel_calls=1) if seconds else data


def main() -> None:
    parser = argparse.ArgumentParser(description="One worker of a synchronous training job.")
    parser.add_argument("source", help="the destination that pack_photos.py was given")
    parser.add_argument("run", help="a folder for checkpoints and profiles")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--pause", type=float, default=0, help="seconds to add to each batch")
    parser.add_argument("--save-freq", type=int, default=500, help="steps between checkpoints")
    parser.add_argument("--show", metavar="COLUMN", help="print its values after each step")
    options = parser.parse_args()

    strategy, worker, workers = join_cluster()
    if GLOBAL_BATCH % workers:
        parser.error(f"{workers} workers cannot share a batch of {GLOBAL_BATCH}")
    with tf.io.gfile.GFile(f"{options.source}/classes.json") as file, strategy.scope():
        model = small_classifier(len(json.load(file)))
        model.optimizer.build(model.trainable_variables)
    state = tf.train.Checkpoint(model=model, optimizer=model.optimizer)
    checkpoints = tf.train.CheckpointManager(state, f"{options.run}/checkpoints", max_to_keep=2)
    state.restore(checkpoints.latest_checkpoint)
    done = int(model.optimizer.iterations.numpy())

    def learn(features: dict[str, Any], labels: Any) -> Any:
        with tf.GradientTape() as tape:
            losses = keras.losses.sparse_categorical_crossentropy(labels, model(features["image"]))
            loss = tf.nn.compute_average_loss(losses)
        model.optimizer.apply(tape.gradient(loss, model.trainable_variables))
        return loss

    @tf.function
    def step(batch: Any) -> Any:
        return strategy.reduce("SUM", strategy.run(learn, batch), axis=None)

    data = arrow_ops.dataset(
        f"{options.source}/shards",
        label="label",
        batch_size=GLOBAL_BATCH // workers,
        shuffle=True,
        seed=0,
        shard=(worker, workers),
        equal_steps=True,
        start_step=done,
    )
    data = untuned(slowed(data, options.pause))
    batches = strategy.distribute_datasets_from_function(lambda _: data)
    step.get_concrete_function(batches.element_spec)  # Keeps tracing out of the capture.

    def say(text: str) -> None:
        print(f"worker {worker} {text}\n", end="", flush=True)

    for epoch in range(done // len(data), options.epochs):
        steps = len(data) - done % len(data)
        # Keras 3's fit does not run under this strategy, so the loop calls the callback itself.
        profiler = tf_darshan.Callback(f"{options.run}/logs", profile_batch=(1, steps))
        profiler.on_train_begin()
        remaining = iter(batches)
        for index in range(steps):
            profiler.on_train_batch_begin(index)
            batch = next(remaining)
            loss = float(step(batch))
            profiler.on_train_batch_end(index)
            if options.show:
                rows = strategy.experimental_local_results(batch[0][options.show])
                say(f"step {done}: {tf.concat(rows, 0).numpy().tolist()}")
            done += 1
            if worker == 0 and (done % options.save_freq == 0 or index == steps - 1):
                checkpoints.save(done)
        profiler.on_train_end()
        say(f"finished epoch {epoch + 1}, loss {loss:.4f}")


if __name__ == "__main__":
    main()
