"""What runs inside the job: starting, stopping and saving captures."""

import functools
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


@functools.wraps(_tracer.configure)
def configure(**settings: Any) -> None:
    _tracer.configure(**settings)
    if "tensorflow" in sys.modules:
        parallel_reads.install()
