"""What runs inside the job: starting, stopping and saving captures."""

import sys
from typing import Any

from tf_darshan import _tracer
from tf_darshan._capture import parallel_reads


def join_tensorflow() -> None:
    """Called once, as soon as both TensorFlow and this package are imported."""
    from tf_darshan._capture import sessions  # It needs Arrow, which a job's workers do not.

    _tracer.register()
    sessions.take_over_saving()
    parallel_reads.install()


def configure(**settings: Any) -> None:
    """Changes settings for the captures that start afterwards.

        tf_darshan.configure(engine="builtin", include=["/scratch/data"], max_events=5_000_000)

    A setting given here beats its `TF_DARSHAN_*` variable. None hands it back to that variable.
    A call that raises changes nothing.

    Keyword Args:
        enabled: whether captures record I/O, and jobs are counted.
        engine: "auto", "builtin" or "darshan".
        library: the libdarshan.so to use, or the folder it is installed in.
        timeline: False keeps counters only.
        include: record only below these folders or URLs.
        exclude: record nothing below these.
        max_events: events kept in one capture.
        max_drawn_events: events given to the Trace Viewer.
        max_files: files with counters of their own in one capture.
        record_arguments: whether to store the script's arguments, which may hold secrets.
        read_parallelism: how many files a `Dataset.map` of `tf.io.read_file` reads at a time.

    Raises:
        TypeError: there is no such setting.
        ValueError: a value is bad.
        RuntimeError: the engine is "darshan" and no usable Darshan was found.
    """
    _tracer.configure(**settings)
    if "tensorflow" in sys.modules:
        parallel_reads.install()
