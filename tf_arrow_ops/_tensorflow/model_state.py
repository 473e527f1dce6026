"""The variables of a Keras model that a backup holds: its own, its optimizers' and its metrics'."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np

from tf_arrow_ops._tensorflow import host


def strategy_of(model: Any) -> Any:
    return (
        getattr(model, "distribute_strategy", None) or host.tensorflow().distribute.get_strategy()
    )


def _optimizers_of(model: Any) -> dict[str, Any]:
    """A GAN keeps more than one, as attributes, in a list or dict, or in the models inside it."""
    found = {} if model.optimizer is None else {"optimizer": model.optimizer}
    for number, layer in enumerate(model._flatten_layers()):
        for attribute, held in vars(layer).items():
            name = f"{attribute} of layer {number}" if number else attribute
            items = held.values() if isinstance(held, dict) else held
            for i, each in enumerate(items if isinstance(held, dict | list | tuple) else [held]):
                if isinstance(each, keras.optimizers.Optimizer) and each not in found.values():
                    found[name if each is held else f"{name}[{i}]"] = each
    return found


def values_of(variables: Sequence[Any]) -> list[np.ndarray]:
    return [keras.ops.convert_to_numpy(variable) for variable in variables]


class ModelState:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._optimizers = _optimizers_of(model)

    def variables(self) -> dict[str, list[Any]]:
        """The model's include the state of random layers, which a file of weights lacks."""
        owners = {"model": self._model, **self._optimizers}
        return {name: list(owner.variables) for name, owner in owners.items()}

    def trained(self) -> dict[str, list[int]]:
        """For each optimizer, which of the model's variables it was built for."""
        places = {id(variable): i for i, variable in enumerate(self._model.variables)}
        return {
            name: [
                places[id(each)] for each in optimizer._trainable_variables if id(each) in places
            ]
            for name, optimizer in self._optimizers.items()
        }

    def build_optimizers(self, trained: Mapping[str, Sequence[int]]) -> None:
        """As the first step would. Only then do they have the variables to restore."""
        variables = self._model.variables
        for name, optimizer in self._optimizers.items():
            if trained.get(name) and not optimizer.built:
                with strategy_of(self._model).scope():
                    optimizer.build([variables[i] for i in trained[name]])

    def restore_metrics(self, values: Sequence[np.ndarray], *, after_a_step: bool) -> bool:
        """False if they do not fit, as before the first step, which may build some metrics.

        That step is then kept by adding, which is how Keras merges the metrics of replicas.
        """
        variables = self._model.metrics_variables
        if [tuple(each.shape) for each in variables] != [each.shape for each in values]:
            return False
        for variable, value in zip(variables, values, strict=True):
            (variable.assign_add if after_a_step else variable.assign)(value)
        return True
