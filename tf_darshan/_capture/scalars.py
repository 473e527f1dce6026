"""A capture's headline figures as TensorBoard scalars."""

from __future__ import annotations

import os

import tensorflow as tf

from tf_darshan._model.stored import StoredProfile


class ScalarWriter:
    """Writes to a run of its own for each rank: TensorBoard follows one writer in a folder."""

    def __init__(self, log_dir: str, rank: int) -> None:
        run = f"io-rank-{rank}" if rank else "io"
        self._writer = tf.summary.create_file_writer(os.path.join(log_dir, run))

    def write(self, profile: StoredProfile, step: int) -> None:
        summary = tf.compat.v1.Summary()  # tf.summary.scalar needs TensorBoard to be installed.
        for name, value in _figures(profile).items():
            summary.value.add(tag=f"io/{name}", simple_value=value)
        with self._writer.as_default(), tf.summary.record_if(True):
            tf.summary.experimental.write_raw_pb(summary.SerializeToString(), step=step)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()


def _figures(profile: StoredProfile) -> dict[str, float]:
    summary, waiting = profile.summary, profile.waiting
    figures = {
        "read_MB_per_second": summary.read_bandwidth / 1e6,
        "write_MB_per_second": summary.write_bandwidth / 1e6,
        "bytes_read": summary.bytes_read,
        "bytes_written": summary.bytes_written,
        "files": summary.files,
        "reads": sum(summary.read_sizes),
        "busy_share": summary.busy_seconds / profile.seconds,
        "delay_share": waiting.delay_seconds / profile.seconds,
    }
    if waiting.input_wait_share is not None:
        figures["input_wait_share"] = waiting.input_wait_share
    if summary.s3["requests"] or summary.s3["reads"]:
        figures |= {
            f"s3_{key}": summary.s3[key] for key in ("requests", "retries", "stall_seconds")
        }
    return figures
