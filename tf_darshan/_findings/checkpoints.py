"""The finding about writes that stop the job."""

from __future__ import annotations

from tf_darshan._findings.finding import Finding
from tf_darshan._model.inputs import Inputs
from tf_darshan._model.outputs import is_checkpoint
from tf_darshan._units import counted, duration, percent, size

ADVICE = "Write in the background while the job goes on, or write less often. For checkpoints:"
CHANGE = (
    "manager.save(options=tf.train.CheckpointOptions(enable_async=True))\n"
    'callback = keras.callbacks.ModelCheckpoint(path, save_freq="epoch")  # Or, with Keras.'
)


def checkpoint_stall(inputs: Inputs) -> Finding | None:
    profile = inputs.profile
    written = inputs.is_output & ~inputs.is_program
    files = written & is_checkpoint(inputs.paths)
    saved = files & (inputs["bytes_written"] > 0)
    if not saved.any():
        return None
    share = inputs["seconds"][files].sum() / max(inputs["seconds"][inputs.is_output].sum(), 1e-9)
    delay = float(profile.waiting.write_delay_seconds * share)
    return Finding(
        "checkpoint-stall",
        f"The job stood still for {duration(delay)}, {percent(delay / profile.seconds)} of the "
        f"capture, while it wrote {size(inputs['bytes_written'][files].sum())} to "
        f"{counted(saved.sum(), 'checkpoint file')}. The costliest is {inputs.costliest(saved)}.",
        ADVICE,
        CHANGE,
        delay,
    )
