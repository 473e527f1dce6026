"""The finding about a stage of tf.data that is slow for another reason than I/O."""

from __future__ import annotations

from tf_darshan._findings.finding import PARALLEL_MAP, STARVED, Finding
from tf_darshan._model.inputs import Inputs
from tf_darshan._model.stages import ops_while_waiting, slowest_stage
from tf_darshan._units import duration, percent

_PYTHON = ("PyFunc", "PyFuncStateless", "EagerPyFunc")
_AHEAD = "ds = ds.prefetch(tf.data.AUTOTUNE)"


def slow_stage(inputs: Inputs) -> Finding | None:
    """Its seconds are all of the wait that no I/O overlapped. The caller judges if that is much."""
    profile = inputs.profile
    waited = profile.waiting.input_wait_seconds
    if waited < STARVED * profile.seconds or not (stage := slowest_stage(profile.trace)):
        return None
    evidence = (
        f"The job waited for tf.data for {percent(min(1.0, waited / profile.seconds))} of the "
        f"capture. The slow stage is {stage.name} ({stage.place})"
    )
    in_io = dict(zip(*profile.ops.select(["op", "io_seconds"]).to_pydict().values(), strict=True))
    ops = ops_while_waiting(profile.trace)
    ops = {op: seconds for op, seconds in ops.items() if in_io.get(op, 0) < seconds / 2}
    op = max(ops, key=ops.__getitem__, default="")
    if op and ops[op] >= stage.seconds / 5:
        evidence += f", and the costliest op is {op}, with {duration(ops[op])} of thread time"
    if op in _PYTHON:
        advice = (
            "Python runs on one thread at a time. Do this work with TensorFlow's ops, in worker "
            "processes, or once beforehand."
        )
        change = ""
    elif stage.name == "Map":
        advice, change = "Run this map in parallel, and ahead of the step.", PARALLEL_MAP
    else:
        advice = (
            "Give it a call for each core, and run it ahead of the step. If it has both, it needs "
            "more cores or less work: do the work once beforehand, or cache its result."
        )
        change = PARALLEL_MAP if "Map" in stage.name else _AHEAD * ("Prefetch" not in stage.place)
    seconds = max(0.0, waited - profile.waiting.read_delay_seconds)
    return Finding("slow-stage", f"{evidence}.", advice, change, seconds)
