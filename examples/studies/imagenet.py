"""ImageNet-like classification: many small JPEG files, then more threads, then Arrow shards."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from examples.pack_photos import PHOTOGRAPHS, SIDE, crops
from examples.studies import study, timing
from examples.train_photos import small_classifier

BATCH = 64
STORED_SIDE = 500  # At quality 95 this gives files of about half ImageNet's size.


def write_jpegs(folder: Path, count: int) -> tuple[list[str], list[int]]:
    folder.mkdir()
    paths, labels = [], []
    for index, (image, label) in enumerate(crops(count)):
        paths.append(str(folder / f"{index:06}.jpg"))
        labels.append(label)
        image.resize((STORED_SIDE, STORED_SIDE)).save(paths[-1], quality=95)
    return paths, labels


def decode(path: Any, label: Any) -> tuple[Any, Any]:
    image = tf.io.decode_jpeg(tf.io.read_file(path), channels=3)
    return tf.cast(tf.image.resize(image, (SIDE, SIDE)), tf.uint8), label


def main() -> None:
    with study.setting(__doc__, size=3200, unit="files") as (folder, count):
        paths, labels = write_jpegs(folder / "jpegs", count)
        files = tf.data.Dataset.from_tensor_slices((paths, labels))
        model = small_classifier(len(PHOTOGRAPHS))
        results = {}

        def measure(name: str, data: Any, stored: Path) -> None:
            model.fit(data.take(2), shuffle=False, verbose=0)  # Tracing is no part of the epoch.
            timing.evict(stored.glob("*.*"))
            profile = study.profiled_epoch(model, data.prefetch(10), folder / name)
            results[name] = count / profile.seconds

        def jpegs(threads: int) -> Any:
            return timing.parallel_map(files, decode, threads).batch(BATCH)

        measure("JPEG files, 1 thread", jpegs(1), folder / "jpegs")
        study.tf_darshan_command(
            "report", folder / "JPEG files, 1 thread", "--under", folder / "jpegs"
        )
        measure("JPEG files, 16 threads", jpegs(16), folder / "jpegs")

        decoded = ({"image": np.asarray(x), "label": np.asarray(y)} for x, y in jpegs(16))
        arrow_ops.write_dataset(decoded, folder / "shards", rows_per_batch=BATCH)
        shards = arrow_ops.dataset(folder / "shards").map(lambda row: (row["image"], row["label"]))
        measure("Arrow shards, already decoded", shards, folder / "shards")
    study.before_and_after("images/s", results)


if __name__ == "__main__":
    main()
