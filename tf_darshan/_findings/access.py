"""Findings about how input files are read, on any storage."""

from __future__ import annotations

import os

import numpy as np

from tf_darshan._findings.finding import Finding
from tf_darshan._model.columns import Mask, is_in, numbers
from tf_darshan._model.file_table import passes, read_pattern
from tf_darshan._model.inputs import Inputs
from tf_darshan._tuning.settings import cache_settings, read_parallelism, shell_lines, shell_word
from tf_darshan._units import counted, duration, percent, size

SMALL_FILE = 1 << 20
MANY_FILES = 64
PREFETCH_OBJECTS = (
    "paths = paths.apply(tf_s3e_filesystem.prefetch_objects(128))  # After shuffle, before reading."
)
_SMALL_READ = 32 << 10
_MANY_CALLS = 64
_CALLS_A_FILE = 16  # Fewer than this are a header, a footer or a small file, not a pattern.
_LOOKUPS = ("open", "fopen", "stat", "access", "opendir", "s3 lookup")
_LOOKUPS_A_PASS = 5  # `tf.io.read_file` looks a file up four times, and listing it is one more.


def many_small_files(inputs: Inputs) -> Finding | None:
    small = inputs.is_data & (inputs.sizes < SMALL_FILE)
    if small.sum() < MANY_FILES:
        return None
    each = inputs.seconds[small].sum() / np.maximum(passes(inputs.files)[small], 1).sum()
    median = np.median(inputs.sizes[small])
    evidence = (
        f"{counted(small.sum(), 'file')} under 1 MiB (median {size(median)})"
        f" took {duration(each)} each, {percent(_share(inputs, small))} of the time spent on input."
    )
    advice = "Each file costs an open and a round trip, whatever its size. Pack them into shards"
    change = "\n".join(map(_pack_command, inputs.folders_of(small)))
    if inputs.on_s3[small].mean() > 0.5:
        advice += ", or fetch the objects ahead of the reader"
        change += f"\n# Or keep the objects: {PREFETCH_OBJECTS}"
    return Finding(
        "many-small-files", evidence, f"{advice}.", change.strip(), inputs.delay_of(small)
    )


def small_reads(inputs: Inputs) -> Finding | None:
    """Only system calls count: STDIO and the S3 reader serve small reads from a buffer."""
    reads = inputs["reads"] - inputs["zero_reads"]
    files = inputs.is_data & is_in(inputs.files, "layer", ["posix"]) & ~_is_random(inputs)
    files &= reads >= _CALLS_A_FILE * np.maximum(inputs.opens, 1)
    files &= inputs["bytes_read"] < _SMALL_READ * reads
    count = reads[files].sum()
    if count < _MANY_CALLS:
        return None
    return Finding(
        "small-reads",
        f"{count:,} reads of {counted(files.sum(), 'file')} moved only "
        f"{size(inputs['bytes_read'][files].sum() / count)} each, not counting empty reads at the "
        f"end of a file. The costliest is {inputs.costliest(files)}.",
        "Each read is a system call, and on a network filesystem may be a round trip. "
        "Read through a buffer of 1 MiB or more.",
        "ds = tf.data.TFRecordDataset(paths, buffer_size=1 << 20)\n"
        'file = open(path, "rb", buffering=1 << 20)  # If Python does the reading.',
        inputs.delay(inputs["read_seconds"][files].sum()),
    )


def serial_reads(inputs: Inputs) -> Finding | None:
    profile, data = inputs.profile, inputs.is_data
    summary, delay = profile.summary, inputs.delay_of(data)
    if data.sum() < 8 or delay < 0.1 * profile.seconds:
        return None
    overlap = summary.thread_seconds / summary.busy_seconds
    # Even parallel readers seldom meet if each spends little of its time in I/O, so the overlap
    # that proves parallelism grows with the busy share.
    alone = overlap <= 1 + 0.15 * summary.busy_seconds / profile.seconds
    # tf.data gives a plain map a thread for each core. Two that only sleep are still too few.
    asleep = overlap <= 2.5 and summary.thread_seconds > 2 * profile.record.cpu_ns / 1e9
    prefetching = summary.s3["request_seconds"] > 1.5 * summary.thread_seconds
    if prefetching or not (alone or asleep):
        return None
    threads = read_parallelism(inputs)
    return Finding(
        "serial-reads",
        f"{counted(data.sum(), 'file')} were read with {overlap:.2f} calls in progress at a time, "
        f"and the job waited for them for {percent(delay / profile.seconds)} of the capture.",
        "Read several files at once. tf.data has one thread a core unless told otherwise, "
        "and a thread that waits for storage is lost to it.",
        parallel_map(threads),
        delay * (1 - 1 / threads),
    )


def random_reads(inputs: Inputs) -> Finding | None:
    files = inputs.is_data & _is_random(inputs)
    pattern = read_pattern(inputs.files, inputs.opens)
    jumps = (pattern["forward"] + pattern["backward"])[files].sum()
    if jumps < _MANY_CALLS:
        return None
    reads = (inputs["reads"] - inputs["zero_reads"])[files].sum()
    return Finding(
        "random-reads",
        f"{jumps:,} of {reads:,} reads of {counted(files.sum(), 'file')} did not start where the "
        f"last one ended, and moved {size(inputs['bytes_read'][files].sum() / reads)} each. "
        f"The costliest is {inputs.costliest(files)}.",
        "Jumping defeats read-ahead. Shuffle the order of the files, read each from start to end, "
        "and shuffle the records in memory.",
        "ds = paths.shuffle(len(paths)).interleave(tf.data.TFRecordDataset, cycle_length=4)\n"
        "ds = ds.shuffle(10_000)",
        inputs.delay(inputs["read_seconds"][files].sum() * jumps / reads),
    )


def repeated_reads(inputs: Inputs) -> Finding | None:
    """A mapping is the page cache itself, and S3 bytes that the disk cache served are cured."""
    moved = np.where(
        inputs.on_s3,
        np.minimum(inputs["bytes_read"], inputs.s3("bytes_fetched")),
        inputs["bytes_read"],
    )
    files = inputs.is_data & (inputs["size"] > 0) & (moved >= 1.5 * inputs["size"])
    files &= ~is_in(inputs.files, "layer", ["mapped"])
    unique, read = inputs["size"][files].sum(), moved[files].sum()
    if read - unique < max(1 << 20, inputs["bytes_read"][inputs.is_data].sum() / 4):
        return None
    advice = f"Keep the {size(unique)} after the first pass"
    if inputs.on_s3[files].mean() > 0.5:
        advice += ", in the S3 disk cache."
        change = shell_lines(cache_settings(int(inputs.sizes[inputs.is_data].sum())))
    else:
        advice += ": in memory if it fits, or else in a file on a local disk."
        change = "ds = ds.cache()  # After reading; before shuffling and random augmentation."
    return Finding(
        "repeated-reads",
        f"{counted(files.sum(), 'file')} holding {size(unique)} gave {size(read)}: "
        f"each byte was read {read / unique:.1f} times.",
        advice,
        change,
        inputs.delay_of(files) * (1 - unique / read),
    )


def metadata_heavy(inputs: Inputs) -> Finding | None:
    summary, record = inputs.profile.summary, inputs.profile.record
    calls = summary.calls.filter(is_in(summary.calls, "name", _LOOKUPS))
    counts = numbers(calls, "count") + numbers(calls, "failures")
    other = inputs.is_program | inputs.is_output
    posix_of_other = other[numbers(record.posix, "file")]
    lookups = counts.sum() - inputs.opens[other].sum()
    lookups -= sum(numbers(record.posix, n)[posix_of_other].sum() for n in ("stats", "listings"))
    needed = _LOOKUPS_A_PASS * np.maximum(passes(inputs.files), 1)[inputs.is_data].sum()
    seconds = summary.meta_seconds - inputs["meta_seconds"][other].sum()
    reading = inputs["read_seconds"][inputs.is_data].sum()
    if lookups - needed < max(_MANY_CALLS, needed / 2) or seconds < reading:
        return None
    top = np.argsort(-counts, kind="stable")[:3]
    kinds = ", ".join(f"{counts[row]:,} {calls['name'][int(row)]}" for row in top)
    return Finding(
        "metadata-heavy",
        f"Metadata calls took {duration(seconds)} and reading data {duration(reading)}. "
        f"There were {lookups:,} for {counted(inputs.is_data.sum(), 'file')} read; "
        f"the commonest: {kinds}.",
        "List the files once and keep the list, do not test or size a file before reading it, "
        "and keep a file open between reads.",
        "ds = tf.data.Dataset.from_tensor_slices(paths)  # Listed once, before the first epoch.",
        inputs.delay(seconds * (1 - needed / lookups)),
    )


def parallel_map(threads: int) -> str:
    return (
        "options = tf.data.Options()\n"
        f"options.threading.private_threadpool_size = {threads}\n"
        f"ds = paths.map(load, num_parallel_calls={threads}).with_options(options)"
    )


def _pack_command(folder: str) -> str:
    """The shards go beside the files if they can, and else into the current folder."""
    parent, _, name = folder.rpartition("/")
    is_writable = not parent.endswith(":/") if "://" in folder else os.access(parent, os.W_OK)
    shards = f"{folder}-shards" if is_writable else f"./{name}-shards"
    return (
        f"python -m tf_arrow_ops pack {shell_word(folder)} {shell_word(shards)}\n"
        f"# Then, in the job: ds = tf_arrow_ops.dataset({shards!r}, batch_size=64, shuffle=True)"
    )


def _is_random(inputs: Inputs) -> Mask:
    """Mostly jumps, in both directions, with too little read at each to pay for the jump."""
    pattern = read_pattern(inputs.files, inputs.opens)
    reads = inputs["reads"] - inputs["zero_reads"]
    jumps = pattern["forward"] + pattern["backward"]
    return (
        (jumps >= _CALLS_A_FILE)
        & (jumps >= reads / 3)
        & (pattern["backward"] >= jumps / 4)
        & (inputs["bytes_read"] < SMALL_FILE * jumps)
    )


def _share(inputs: Inputs, files: Mask) -> float:
    return min(1.0, inputs.seconds[files].sum() / max(inputs.thread_seconds, 1e-9))
