"""How much of a job's I/O held it up. I/O that prefetching hides costs the job nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import pyarrow as pa

from tf_darshan._model.columns import JOB_LAYERS, Mask, numbers
from tf_darshan._model.host_trace import HostTrace
from tf_darshan._model.intervals import Intervals
from tf_darshan._model.outputs import is_output
from tf_darshan._model.summary import Summary
from tf_darshan._model.timeline import Timeline
from tf_darshan._record import Record

_LEAST_FETCHES = 4
_LONG_GAP = 1.5  # Times the median.


@dataclass(frozen=True)
class Waiting:
    """Wall-clock seconds of one process, or of several added up.

    tf_darshan.load("logs")[-1].waiting.read_delay_seconds
    """

    steps: int
    step_seconds: float
    step_wait_seconds: float  # Spent within steps, waiting for tf.data's next element.
    input_wait_seconds: float  # The same, within steps or not.
    read_delay_seconds: float  # The job could not go on, and input I/O was in progress.
    write_delay_seconds: float  # The job could not go on, and it was writing.

    @property
    def input_wait_share(self) -> float | None:
        """The share of step time spent waiting for input; None without steps or tf.data."""
        if not self.step_seconds or not self.input_wait_seconds:
            return None
        return self.step_wait_seconds / self.step_seconds

    @property
    def delay_seconds(self) -> float:
        return self.read_delay_seconds + self.write_delay_seconds


def merge_waiting(parts: Sequence[Waiting]) -> Waiting:
    return Waiting(*(sum(getattr(part, field.name) for part in parts) for field in fields(Waiting)))


def waiting_of(record: Record, files: pa.Table, summary: Summary, trace: HostTrace) -> Waiting:
    timeline = Timeline(record)
    if timeline.complete:
        read_delay, write_delay = _measured_delays(record, files, timeline, trace)
    else:
        read_delay, write_delay = _estimated_delays(files, summary, timeline, trace)
    return Waiting(
        steps=len(trace.steps),
        step_seconds=trace.steps.seconds,
        step_wait_seconds=trace.waits.shared_seconds(trace.steps),
        input_wait_seconds=trace.waits.seconds,
        read_delay_seconds=read_delay,
        write_delay_seconds=write_delay,
    )


def _measured_delays(
    record: Record, files: pa.Table, timeline: Timeline, trace: HostTrace
) -> tuple[float, float]:
    reads, writes = _reads_and_writes(files, timeline)
    on_consumer = timeline.of_threads(trace.consumers)
    # A graph fetches on a thread of TensorFlow's, so only a marker shows which one trains.
    on_saver = on_consumer if len(trace.steps) else on_consumer | timeline.of_main_thread()

    def delay(rows: Mask, on_own_thread: Mask, stopped: Intervals) -> float:
        """These calls' time on the job's own thread, or on any thread while the job is stopped."""
        while_stopped = timeline.busy(rows).shared_seconds(stopped)
        own = timeline.busy(rows & on_own_thread)
        return while_stopped + own.seconds - own.shared_seconds(stopped)

    capture = Intervals(np.zeros(1), np.array([record.duration_ns / 1e9]))
    # Without waits or steps there is no sign of other work to hide behind, so all of it counts.
    read_delay = delay(reads, on_consumer, _stopped(timeline, trace) or capture)
    write_delay = delay(writes, on_saver, _between(_work(trace), capture))
    both = max(0.0, read_delay + write_delay - record.busy_ns / 1e9)
    return read_delay, max(0.0, write_delay - both)


def _stopped(timeline: Timeline, trace: HostTrace) -> Intervals:
    """The waits for input, and start-up: the time before any step, fetch or reading ahead.

    A job may list its files then, on threads that it waits for.
    """
    if not len(trace.waits):
        return trace.waits
    own = timeline.of_threads(trace.consumers) | timeline.of_main_thread()
    ahead, _ = timeline.spans(timeline.select(categories=["read"]) & ~own)
    begun = np.concatenate([trace.waits.starts[:1], trace.steps.starts[:1], ahead]).min()
    return Intervals(
        np.append(min(0, begun), trace.waits.starts), np.append(begun, trace.waits.ends)
    )


def _reads_and_writes(files: pa.Table, timeline: Timeline) -> tuple[Mask, Mask]:
    """Each with the metadata calls on its files."""
    calls = timeline.select(JOB_LAYERS)
    writes = timeline.select(categories=["write"]) | (calls & timeline.of_files(is_output(files)))
    return calls & ~writes, writes


def _work(trace: HostTrace) -> Intervals:
    """The steps or, if none is marked, the gaps of a usual length between fetches of input."""
    if len(trace.steps) or len(trace.waits) < _LEAST_FETCHES:
        return trace.steps
    starts, ends = trace.waits.ends[:-1], trace.waits.starts[1:]
    usual = ends - starts <= _LONG_GAP * np.median(ends - starts)
    return Intervals(starts[usual], ends[usual])


def _between(steps: Intervals, capture: Intervals) -> Intervals:
    starts, ends = np.append(capture.starts, steps.ends), np.append(steps.starts, capture.ends)
    return Intervals(starts[ends > starts], ends[ends > starts])


def _estimated_delays(
    files: pa.Table, summary: Summary, timeline: Timeline, trace: HostTrace
) -> tuple[float, float]:
    """For a record without all of its events. Those from the first fetch on stand for the rest."""
    if not summary.thread_seconds:
        return 0.0, 0.0
    output_meta = numbers(files, "meta_seconds")[is_output(files)].sum()
    write_share = min(1.0, (summary.write_seconds + output_meta) / summary.thread_seconds)
    read_delay = summary.busy_seconds * (1 - write_share)
    if len(trace.waits):
        reads, _ = _reads_and_writes(files, timeline)
        own = timeline.busy(reads & timeline.of_threads(trace.consumers))
        own_seconds = own.seconds - own.shared_seconds(trace.waits)
        starts, ends = timeline.spans(reads)
        start_up = Intervals(np.zeros(1), trace.waits.starts[:1])
        later_seconds = (ends - starts)[ends > trace.waits.starts[0]].sum()
        later_share = (own_seconds - own.shared_seconds(start_up)) / max(later_seconds, 1e-9)
        dropped_seconds = summary.thread_seconds * (1 - write_share) - (ends - starts).sum()
        own_seconds += min(later_share, 1.0) * max(dropped_seconds, 0.0)
        read_delay = min(read_delay, trace.waits.seconds + own_seconds)
    return read_delay, summary.busy_seconds * write_share
