"""The paper's own measure: ten steps of Keras, all profiled, against no profiler."""

import functools
import tempfile
from collections.abc import Sequence

import keras
import tensorflow as tf

from benchmarks.results import in_turn, report
from benchmarks.tracer import jobs
from benchmarks.tracer.engines import ENGINES

STEPS = 10
SIDE = 96
NONE = "No profiler"


def _images(contents: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    pixels = tf.io.decode_raw(contents, tf.uint8, fixed_length=SIDE * SIDE * 3)
    return tf.reshape(pixels, [-1, SIDE, SIDE, 3]), tf.strings.length(contents) % 10


def run(paths: Sequence[str], runs: int) -> None:
    dataset = jobs.stream(paths[: STEPS * jobs.BATCH]).map(_images)
    model = keras.Sequential(
        [
            keras.Input((SIDE, SIDE, 3)),
            keras.layers.Rescaling(1 / 255),
            keras.layers.Conv2D(32, 5, strides=2, activation="relu"),
            keras.layers.Conv2D(64, 3, strides=2, activation="relu"),
            keras.layers.GlobalAveragePooling2D(),
            keras.layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile("sgd", "sparse_categorical_crossentropy")

    def fit(contender: str) -> None:
        with tempfile.TemporaryDirectory() as logs:
            if contender != NONE:
                jobs.use(contender)
            window = 0 if contender == NONE else (1, STEPS)
            board = keras.callbacks.TensorBoard(logs, write_graph=False, profile_batch=window)
            model.fit(dataset, callbacks=[board], verbose=0, shuffle=False)

    contenders = {each: functools.partial(fit, each) for each in (NONE, jobs.ALONE, *ENGINES)}
    in_turn(contenders, runs=1)
    timings = in_turn(contenders, runs)
    report(
        "tracer-keras",
        "Keras, ten steps of 128 images, through its TensorBoard callback",
        ["Profiler", "Seconds", "% added"],
        [
            [name, timing.seconds, 100 * (timing.seconds / timings[NONE].seconds - 1)]
            for name, timing in timings.items()
        ],
    )
