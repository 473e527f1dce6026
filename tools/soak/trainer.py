"""The soak's job. It trains in rounds, each a `fit` over the rows that were there as it began.

It prints a line of JSON for each step and each round, and may be killed and started again.
"""

import gc
import json
import shutil
import sys
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import tf_arrow_ops as arrow_ops
import tf_darshan
import tf_s3e_filesystem as s3e
from examples.train_photos import small_classifier
from tools.soak import writer

EPOCHS = 2


class Job(keras.Model):
    """Keeps the rows of its latest step. The input pipeline itself runs some steps ahead."""

    def __init__(self) -> None:
        super().__init__()
        self.classifier = small_classifier(8)
        self.rows = tf.Variable([], dtype=tf.int64, shape=[None], trainable=False)
        self.build((None, 128, 128, 3))
        self.compile("adam", "sparse_categorical_crossentropy", jit_compile=False)

    def call(self, images: Any) -> Any:
        return self.classifier(images)

    def train_step(self, batch: Any) -> Any:
        self.rows.assign(batch["row"])
        return super().train_step((batch["image"], batch["row"] % 8))


def _say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def _round(job: Job, expected: Any, scratch: Path) -> None:
    def checked(batch: dict[str, Any]) -> dict[str, Any]:
        wrong = batch["image"] != tf.gather(expected, batch["row"] % writer.FIRST_ROWS)
        tf.Assert(~tf.reduce_any(wrong), ["wrong bytes in rows", batch["row"]])
        return batch

    # A backup fits only the files that it was made with, so a round remembers its own.
    remembered = scratch / "files.json"
    if not remembered.exists():
        remembered.write_text(json.dumps(arrow_ops.info(writer.SHARDS).files))
    files = json.loads(remembered.read_text())
    _say(epochs=EPOCHS, of=arrow_ops.info(files).rows, shards=len(files))
    backup = arrow_ops.BackupAndRestore("s3://soak/backup", save_freq=25)
    data = arrow_ops.dataset(
        files, batch_size=64, shuffle=True, shuffle_buffer="64MiB", resume=backup
    )
    tell = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: _say(
            step=int(job.optimizer.iterations), rows=job.rows.numpy().tolist()
        )
    )
    logs = scratch / "logs"
    shutil.rmtree(logs, ignore_errors=True)
    callbacks = [tell, backup, tf_darshan.Callback(logs, profile_batch=(5, 40))]
    data = data.map(checked).prefetch(4)
    job.fit(data, epochs=EPOCHS, shuffle=False, verbose=0, callbacks=callbacks)
    remembered.unlink()

    if [profile.summary.arrow["decodes"] > 0 for profile in tf_darshan.load(logs)] != [True]:
        sys.exit("A round's capture is missing or empty")
    weights = job.get_weights()
    job.save_weights("s3://soak/model.weights.h5")
    job.load_weights("s3://soak/model.weights.h5")
    if not all(map(np.array_equal, weights, job.get_weights())):
        sys.exit("The weights came back changed")
    gc.collect()  # Keras keeps a finished fit's iterator, and so its threads, in a cycle.
    _say(bytes_read=s3e.stats().bytes_read)


def main() -> None:
    job, expected = Job(), tf.constant(writer.images())
    while True:
        _round(job, expected, Path(sys.argv[1]))


if __name__ == "__main__":
    main()
