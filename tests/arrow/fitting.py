"""A model whose weights record the batches that it was trained on."""

import keras
import numpy as np

ROWS = 50
DATA = {"x": np.arange(ROWS, dtype=np.float32)[:, None], "y": np.ones(ROWS, np.float32)}
SHUFFLED = {"label": "y", "batch_size": 8, "shuffle": True, "seed": 1}


class Died(Exception):
    pass


class DieAfter(keras.callbacks.Callback):
    def __init__(self, steps):
        super().__init__()
        self.steps = steps

    def on_train_batch_end(self, batch, logs=None):
        if int(self.model.optimizer.iterations.numpy()) >= self.steps:
            raise Died


class Recorder(keras.layers.Layer):
    """Keeps the sum of the squares of each batch."""

    def build(self, shape):
        self.sums = self.add_weight(shape=[64], initializer="zeros", trainable=False)

    def call(self, x, training=False):
        if training:
            latest = keras.ops.reshape(keras.ops.sum(x * x), [1])
            self.sums.assign(keras.ops.concatenate([self.sums[1:], latest]))
        return x / ROWS


def new_model(**compiling):
    keras.utils.set_random_seed(0)
    layers = [keras.Input([1]), Recorder(), keras.layers.Dropout(0.2), keras.layers.Dense(1)]
    model = keras.Sequential(layers)
    model.compile("adam", "mse", jit_compile=False, **compiling)
    return model


def pipeline(data):
    return data.map(lambda features, y: (features["x"], y)).prefetch(4)


def seen(model):
    return np.trim_zeros(model.layers[0].sums.numpy(), "f").tolist()


def state(model):
    return [each.numpy().tolist() for each in (*model.variables, *model.optimizer.variables)]
