"""`BackupAndRestore`: Keras's callback, with the input's position."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import keras

from tf_arrow_ops._arguments import whole_number
from tf_arrow_ops._tensorflow.backup_file import Backup, BackupFolder, facts_of
from tf_arrow_ops._tensorflow.fit import Fit
from tf_arrow_ops._tensorflow.model_state import ModelState, strategy_of, values_of
from tf_arrow_ops._tensorflow.passes import Passes

_ONE_FOR_ONE = {
    "_MapDataset",
    "_ParallelMapDataset",
    "_PrefetchDataset",
    "_OptionsDataset",
    "_AssertCardinalityDataset",
    "_CopyToDeviceDataset",
    "_RestructuredDataset",
}


class BackupAndRestore(keras.callbacks.BackupAndRestore):
    """Lets an interrupted `fit` go on with exactly the batches of an unbroken one.

        backup = arrow_ops.BackupAndRestore("s3://my-bucket/backup", save_freq=500)
        data = arrow_ops.dataset(source, batch_size=64, shuffle=True, resume=backup)
        model.fit(data.map(decode).prefetch(4), epochs=10, callbacks=[backup])

    Args:
      backup_dir: a folder on any scheme, for this run alone.
      save_freq: "epoch", or a number of steps. The end of each epoch is saved either way.
      double_checkpoint: has no effect. A backup replaces the last one whole or not at all.
      delete_checkpoint: whether to delete the backup when `fit` returns.

    `fit` raises ValueError if the backup is of another model or dataset, and says what differs.
    """

    def __init__(
        self,
        backup_dir: str | os.PathLike[str],
        save_freq: int | str = "epoch",
        double_checkpoint: bool = False,
        delete_checkpoint: bool = True,
    ) -> None:
        if save_freq != "epoch":
            save_freq = whole_number(save_freq, 'save_freq, if it is not "epoch",', least=1)
        super().__init__(os.fspath(backup_dir), save_freq, delete_checkpoint=delete_checkpoint)
        self.double_checkpoint = double_checkpoint
        self._folder = BackupFolder(backup_dir)
        self._passes: Passes | None = None

    def _follow(self, passes: Passes) -> None:
        """`dataset` calls this for `resume`."""
        self._passes = passes
        if passes.sampling.seed is None:
            passes.seed = self._folder.first_seed

    def on_train_begin(self, logs: Any = None) -> None:
        fit = Fit.running()
        if fit is None:
            raise ValueError(
                "BackupAndRestore works only in the fit of Keras 3.7 or later; in any other loop, "
                "use start_step"
            )
        self._fit, self._input = fit, self._input_of(fit)
        model = self.model
        if not model.built:
            raise ValueError("BackupAndRestore needs a built model: call it on a batch before fit")
        self._state = ModelState(model)
        self._waiting_metrics: list[Any] = []
        self._facts = facts_of(self._input, fit.steps_per_epoch, _workers_of(model).number)
        self._position: int | None = None  # The steps that training has taken from the dataset.
        self._unsaved_steps = 0
        self._restored = self._folder.load(self._facts, self._state)
        model._initial_epoch = None
        if self._restored is not None:
            self._restore(self._restored)

    def _input_of(self, fit: Fit) -> Passes:
        inputs = fit.inputs()
        if not inputs and self._passes is not None and _workers_of(self.model).have_strategy:
            return self._passes  # A function that tf.distribute called made it.
        ours = [(passes, stages) for passes, stages in inputs if passes.backup is self]
        if len(ours) != 1:
            raise ValueError(
                "fit needs one dataset from arrow_ops.dataset(..., resume=backup) with this "
                "callback; for other input, use keras.callbacks.BackupAndRestore"
            )
        _check_stages(ours[0][1])
        return ours[0][0]

    def _restore(self, backup: Backup) -> None:
        for name, variables in self._state.variables().items():
            for variable, value in zip(variables, backup.state[name], strict=True):
                variable.assign(value)
        self._input.seed = backup.seed
        steps = self._input.steps
        self._position = backup.passes * (steps or 0) + backup.step
        if self._fit.steps_per_epoch is None and backup.step == steps:
            # More workers than the last step had rows: it is left out.
            backup.epoch, backup.steps_done = backup.epoch + 1, 0
        self.model._initial_epoch = backup.epoch

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        steps, restored = self._input.steps or 0, self._restored
        is_first = restored is not None or self._position is None
        if self._position is None:
            self._position = epoch * (self._fit.steps_per_epoch or steps)
        if is_first or (self._fit.is_finite and self._position % max(steps, 1) == 0):
            self._input.seek(step=self._position)
        self._epoch, self._steps_done, self._restored = epoch, 0, None
        if restored is not None and restored.steps_done:
            self._steps_done = restored.steps_done
            if not self._state.restore_metrics(restored.metrics, after_a_step=False):
                self._waiting_metrics = restored.metrics
        into_pass = self._position % max(steps, 1)
        if is_first:
            self._fit.shorten_next_epoch(self._steps_done, into_pass)
        self._pass_end = self._position - into_pass + steps if self._fit.is_finite else None

    def _is_mid_epoch(self) -> bool:
        limit = self._fit.steps_per_epoch
        return self._position != self._pass_end and (limit is None or self._steps_done < limit)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        assert self._position is not None
        if self._waiting_metrics:
            self._state.restore_metrics(self._waiting_metrics, after_a_step=True)
            self._waiting_metrics = []
        done = self._fit.steps_done_after(batch)
        taken, self._steps_done = done - self._steps_done, done
        self._position += taken
        if self._pass_end is not None:  # Keras counts in whole `steps_per_execution`.
            self._position = min(self._position, self._pass_end)
        self._unsaved_steps += taken
        # An epoch's last step waits for its validation, which a restart would otherwise leave out.
        is_due = self.save_freq != "epoch" and self._unsaved_steps >= self.save_freq
        if is_due and self._is_mid_epoch():
            self._save(self._epoch, self._steps_done)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self.model.stop_training and self._is_mid_epoch():
            self._save(epoch, self._steps_done)
            return
        if self._fit.steps_per_epoch is None and self._pass_end is not None:
            self._position = self._pass_end  # A share that tf.distribute made can be shorter.
        self._save(epoch + 1, 0)

    def _save(self, epoch: int, steps_done: int) -> None:
        assert self._position is not None
        model, steps = self.model, self._input.steps
        passes, step = divmod(self._position, steps) if steps else (0, self._position)
        # All workers read the variables: under tf.distribute that can be a collective op.
        state = {name: values_of(each) for name, each in self._state.variables().items()}
        metrics = values_of(model.metrics_variables) if steps_done else []
        if _workers_of(model).is_writer:
            place = (self._input.seed, passes, step, epoch, steps_done)
            self._folder.save(Backup(self._facts, *place, state, self._state.trained(), metrics))
        self._unsaved_steps = 0

    def on_train_end(self, logs: Any = None) -> None:
        self.model._initial_epoch = None
        if self.delete_checkpoint and _workers_of(self.model).is_writer:
            self._folder.delete()


def _check_stages(stages: Sequence[Any]) -> None:
    """The position is a count of training steps, so each must be one batch of the dataset."""
    for stage in stages:
        kind = type(stage).__name__
        is_endless = kind == "_RepeatDataset" and int(stage._count) == -1
        is_ordered = getattr(stage, "_deterministic", "") != "false"
        if not is_ordered or (stage is stages[-1] and stage.options().deterministic is False):
            raise ValueError("resume needs the batches in order; leave out deterministic=False")
        if kind not in _ONE_FOR_ONE and not is_endless:
            raise ValueError(
                f"resume cannot count steps through {kind.strip('_').removesuffix('Dataset')}: "
                "only map, prefetch, with_options and repeat() may follow the dataset. Use its "
                "own batch_size, shuffle, filter, split, weights and on_error, and fit's "
                "steps_per_epoch"
            )


class _Workers(NamedTuple):
    is_writer: bool  # Of this one.
    number: int
    have_strategy: bool


def _workers_of(model: Any) -> _Workers:
    extended = strategy_of(model).extended
    if not extended._in_multi_worker_mode():
        return _Workers(True, 1, getattr(model, "_distribute_strategy", None) is not None)
    return _Workers(extended.should_checkpoint, extended._num_workers, True)
