"""Each finding on a real job that has the fault, and on one that does not."""

import ctypes
import time

import numpy as np
import pytest
import tensorflow as tf

import tf_s3e_filesystem
from benchmarks.advice.faults import CASES
from benchmarks.advice.findings import before_and_after
from benchmarks.advice.testbed import KIB, MIB, capture, environment, exports, read_files
from benchmarks.tracer.compiler import compile_library

# For the others, the advice makes the job faster but a fast enough reader still has the finding.
CURED = sorted(set(CASES) - {"s3-stall", "not-io-bound"})


def ids(profile):
    return [finding.id for finding in profile.findings]


@pytest.mark.parametrize("name", CURED)
def test_the_fault_is_found_and_the_advice_ends_it(bed, name):
    with CASES[name](bed, 1) as case:
        found, before, after = before_and_after(bed, name, case)
        assert found
        assert found.evidence and found.advice and found.change
        if not found.change.startswith(("export", "python -m")):
            compile(found.change, "advice", "exec")
        logs = bed.new_folder()
        if name == "read-contention":  # It is seen only beside a capture with other readers.
            capture(before, logs)
        assert name not in ids(capture(after, logs)[-1])


def test_a_narrow_window_stalls_and_is_told_to_widen(bed):
    with CASES["s3-stall"](bed, 1) as case:
        found, _, _ = before_and_after(bed, "s3-stall", case)
    assert int(exports(found.change)["S3E_PREFETCH_BLOCKS"]) >= 16


def test_a_reader_behind_the_prefetcher_does_not_stall(bed):
    (path,) = bed.objects([8 * MIB])
    window = {"S3E_BLOCK_SIZE": "1MiB", "S3E_PREFETCH_BLOCKS": "16"}
    fetched = tf_s3e_filesystem.stats().bytes_fetched
    with environment(window), tf_s3e_filesystem.open(path, "rb") as file:
        for _ in range(3):
            file.read(MIB)
        while tf_s3e_filesystem.stats().bytes_fetched < fetched + 8 * MIB:
            time.sleep(0.01)
        (profile,) = capture(lambda: (file.read(), time.sleep(0.5)), bed.new_folder())
    assert profile.summary.s3["bytes_read"] > 0
    assert "s3-stall" not in ids(profile)


def test_findings_are_ranked_and_empty_reads_are_no_fault(bed):
    (profile,) = capture(read_files(bed.files([64 * KIB] * 100), 1), bed.new_folder())
    assert profile.summary.read_pattern["empty"] >= 100
    assert not {"small-reads", "random-reads", "metadata-heavy"} & set(ids(profile))

    (profile,) = capture(read_files(bed.objects([KIB] * 64), 1), bed.new_folder())
    assert sorted(ids(profile)) == ["many-small-files", "serial-reads"]
    assert profile.findings[0].seconds >= profile.findings[1].seconds


def test_io_that_prefetching_hides_is_no_fault(bed):
    paths = tf.data.Dataset.from_tensor_slices(bed.objects([KIB] * 70))
    dataset = paths.map(tf.io.read_file).prefetch(70)
    options = tf.data.Options()
    options.experimental_warm_start = True

    def train():
        read = tf_s3e_filesystem.stats().bytes_read
        batches = iter(dataset.with_options(options))
        while tf_s3e_filesystem.stats().bytes_read < read + 70 * KIB:
            time.sleep(0.05)  # One long step, while the pipeline reads ahead.
        next(batches)

    (profile,) = capture(train, bed.new_folder())
    assert profile.summary.busy_seconds > profile.seconds / 10
    assert ids(profile) == ["not-io-bound"]


def test_slow_preparation_is_not_blamed_on_io(bed):
    def prepare(path):
        return tf.numpy_function(lambda _: time.sleep(0.2) or 0, [tf.io.read_file(path)], tf.int64)

    dataset = tf.data.Dataset.from_tensor_slices(bed.files([KIB] * 4)).map(prepare)
    (profile,) = capture(lambda: list(dataset), bed.new_folder())
    assert ids(profile) == ["slow-stage", "not-io-bound"]
    assert "PyFunc" in profile.findings[0].evidence
    assert "num_parallel_calls" in profile.findings[1].change


def test_reads_through_a_mapping_are_no_evidence_of_health(bed, cli):
    (path,) = bed.files([4 * MIB])
    logs = bed.new_folder()
    (profile,) = capture(lambda: (np.memmap(path, mode="r").sum(), time.sleep(0.5)), logs)
    assert "not-io-bound" not in ids(profile)
    assert "Cannot tell: 4 MiB is mapped" in cli("report", logs).out


def test_the_filenos_of_a_cxx_stream_are_not_opens(bed):
    (path,) = bed.files([4 * MIB])
    source = bed.folder / "jump.cc"
    source.write_text("""
        #include <fstream>
        extern "C" void Jump(const char* path) {
          std::ifstream file(path);
          for (int i = 0; i < 20000; ++i) file.seekg(i * 7919 % 400 * 10000).get();
        }
    """)
    jump = ctypes.CDLL(compile_library(source, bed.folder)).Jump
    (profile,) = capture(lambda: jump(path.encode()), bed.new_folder())
    assert profile.summary.posix["opens"] > 20000
    assert profile.summary.read_pattern["first"] < 50  # One for each 4 MiB that the buffer took.
    assert "random-reads" in ids(profile)
