"""Jobs' counters: their format, how they add up, and what the report makes of them."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import tf_darshan
from tests.analysis.synthetic import (
    WAIT,
    Call,
    Span,
    make_record,
    step,
    write_counters,
    write_profile,
)
from tf_darshan import _job
from tf_darshan._capture.delay import BLOCK, DelayModel

FIXTURES = Path(__file__).parent / "fixtures"


def ids(job):
    return [finding["id"] for finding in job["findings"]]


def test_the_stored_counters_of_version_1_still_open(jobs):
    """They are of a script that listed 20 objects, read each one's 1,000 bytes, and wrote 300."""
    (job,) = (job for job in jobs(FIXTURES) if job["scope"] == "script")
    assert (job["bytes_read"], job["bytes_written"], job["finished"]) == (20_000, 300, True)
    assert job["delay_seconds"] == pytest.approx(1.11, abs=0.01)
    assert ids(job)[0] == "slow-listing"


def test_a_quiet_window_does_not_speak_for_the_job(jobs, cli, tmp_path):
    steps = [step(n, n / 10, 0.1) for n in range(10)]
    write_profile(tmp_path, [], [*steps, Span(WAIT, 0, 0.001)], start=1, seconds=1)
    (alone,) = jobs(tmp_path)
    assert (alone["scope"], alone["seconds"]) == ("window", 1)
    assert "a window of 1.00 s" in alone["verdict"]
    assert "storage would gain" not in cli("report", tmp_path).out

    delay = [0, 0, 0, 1, 1, 1, 0, 1, 1, 1]
    series = {"delay_seconds": delay, "steps": [10 - 10 * each for each in delay]}
    write_counters(tmp_path, series=series)
    (job,) = jobs(tmp_path)
    assert job["verdict"].startswith("I/O-bound: the job waited for I/O for 60% of its 10.0 s.")
    assert (job["profiles"], ids(job)) == (alone["profiles"], ["input-stall"])
    assert job["findings"][0]["change"].endswith(f"('{tmp_path}', profile_batch=(31, 41))")


def test_a_slow_window_does_not_either(jobs, tmp_path):
    write_profile(tmp_path, [Call("pread", f"/d/{i}", i / 100, 0.01, 10) for i in range(100)])
    write_counters(tmp_path, bucket_seconds=100, series={"delay_seconds": [1, 0]})
    assert ids(jobs(tmp_path)[0]) == ["not-io-bound"]


def test_a_straggler_in_a_brief_capture_is_ranked_by_what_it_costs_the_job(jobs, tmp_path):
    for rank, share in enumerate((0.1, 0.7)):
        who = {"rank": rank, "pid": rank}
        calls = [Call("pread", "/d/a", 0, share, 1 << 20)]
        write_profile(tmp_path, calls, name=f"capture/{rank}", seconds=1, **who)
        write_counters(tmp_path, series={"delay_seconds": [share] * 100}, **who)
    (job,) = jobs(tmp_path)
    assert ids(job) == ["straggler-host"]
    assert job["findings"][0]["seconds"] == pytest.approx(60)


@pytest.mark.parametrize(("delay", "at_stake"), [(0.5, 50), (0, 0.5)])
def test_so_are_small_reads(jobs, tmp_path, delay, at_stake):
    calls = [Call("pread", "/d/a", i / 100, 0.005, 10, offset=10 * i) for i in range(100)]
    in_order = {"sequential_reads": [99], "consecutive_reads": [99]}
    posix = pa.table(make_record(calls).posix.to_pydict() | in_order)
    write_profile(tmp_path, calls, seconds=1, posix=posix)
    write_counters(tmp_path, series={"delay_seconds": [delay] * 100})
    (job,) = jobs(tmp_path)
    assert ids(job) == ["small-reads"]
    assert job["findings"][0]["seconds"] == pytest.approx(at_stake)


def test_counters_hold_no_paths_and_so_do_not_call_a_write_a_checkpoint(jobs, tmp_path):
    write_counters(tmp_path, series={"delay_seconds": [0.9], "write_delay_seconds": [0.9]})
    assert jobs(tmp_path)[0]["verdict"].endswith("First: writing stops the job.")


def test_ranks_add_up_and_executions_stay_apart(jobs, cli, tmp_path):
    for start in (100, 0):
        for rank in (0, 1):
            series = {"bytes_read": [start + 1] * 4, "delay_seconds": [rank / 2] * 4}
            write_counters(tmp_path, start=start + rank, rank=rank, pid=start + rank, series=series)
    write_counters(tmp_path / "other", start=200, finished=False, series={"bytes_read": [7]})
    figures = [
        (j["run"], j["seconds"], j["delay_seconds"], j["bytes_read"]) for j in jobs(tmp_path)
    ]
    assert figures == [(".", 5, 2, 8), (".", 5, 2, 808), ("other", 1, 0, 7)]
    text = cli("report", tmp_path).out
    assert "rank 1 waited for I/O for 40%" in text
    assert "still running, or killed" in text


def test_a_fit_within_a_counted_script_counts_once(jobs, tmp_path):
    write_counters(tmp_path, scope="script", series={"bytes_read": [1, 2, 3]})
    write_counters(tmp_path / "fit", start=1, series={"bytes_read": [2]})
    assert [job["bytes_read"] for job in jobs(tmp_path)] == [6]
    assert [job["bytes_read"] for job in jobs(tmp_path / "fit")] == [2]


@pytest.mark.parametrize(
    ("header", "delay"), [({"sees_waits": False}, 1), ({"warnings": ("A gap.",)}, 0)]
)
def test_what_was_not_seen_gives_no_verdict(jobs, tmp_path, header, delay):
    write_counters(tmp_path, series={"delay_seconds": [delay]}, **header)
    (job,) = jobs(tmp_path)
    assert job["verdict"].startswith("Cannot tell")
    assert "not-io-bound" not in ids(job)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "upgrade tf-ingest"),
        ({"seconds": 1e9}, "do not make"),
        ({"rank": "0"}, "not a valid int"),
        ({"series": {}}, "lack 'bytes_read'"),
    ],
)
def test_bad_counters_are_named_and_left_out(cli, tmp_path, change, cause):
    path = write_counters(tmp_path, series={"reads": [1]})
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert cause in cli("report", tmp_path, status=1).err


def test_commands_that_need_a_capture_say_so(cli, tmp_path):
    write_counters(tmp_path, series={"reads": [1]})
    assert "needs a capture" in cli("tune", tmp_path, status=1).err
    assert tf_darshan.load(tmp_path) == []


def test_the_arguments_in_an_old_profile_are_never_shown(cli, tmp_path):
    write_profile(tmp_path, [], command="'my job'\"'\"'s.py' --hf-token=SECRET")
    assert tf_darshan.load(tmp_path)[0].command == "'my job'\"'\"'s.py'"


def delay_share(*phases, cores=8):
    """Each phase is a number of blocks, and the level of some columns of the ledger meanwhile."""
    names = "bytes_read bytes_written reads writes metadata_calls lookups thread_ns wait_ns cpu_ns"
    kinds = ("read", "lookup", "listing", "write")
    columns = [*names.split(), *(f"{own}{kind}_ns" for own in ("", "own_") for kind in kinds)]
    lengths = [blocks * BLOCK for blocks, _ in phases]
    rows = {
        name: np.repeat([round(1000 * of.get(name[:-3], 0)) for _, of in phases], lengths)
        for name in columns
    }
    blocks = DelayModel(1000, cores).blocks(rows, from_start=True)
    return blocks["delay_seconds"].sum() / (sum(lengths) * 1e-6)


FETCH = (1, {"wait": 0.001})


@pytest.mark.parametrize(
    ("phases", "expected"),
    [
        ([(10, {"wait": 1, "read": 16})], 1),
        ([(10, {"wait": 1, "cpu": 1})], 0),
        ([(10, {"wait": 0.001, "read": 16})], 0),
        ([(10, {"wait": 1, "read": 0.7, "cpu": 0.3})], 0.7),
        ([(1, {"wait": 1, "read": 8}), (99, {"wait": 1, "read": 6, "cpu": 2})], 0.75),
        ([(10, {"wait": 1, "read": 56, "cpu": 8})], 0),
        ([(1, {"wait": 1, "read": 64}), (99, {"wait": 1, "read": 6, "cpu": 1})], 0.01),
        ([(1, {"wait": 1, "read": 0.5, "cpu": 2}), (1, {"wait": 1, "cpu": 4})] * 40, 0.25),
        ([(1, {"wait": 1, "read": 0.5, "cpu": 1}), (1, {"wait": 1, "cpu": 1})] * 40, 0),
        ([(6, {"lookup": 8}), (4, {"wait": 0.001})], 0.6),
        ([FETCH, (9, {"read": 1, "write": 1})] * 4, 0),
        ([*[FETCH] * 3, (4, {"write": 1}), *[FETCH] * 3], 0.4),
        ([(10, {"wait": 0.001, "own_write": 0.5})], 0.5),
    ],
    ids=[
        "bound by storage",
        "bound by decoding",
        "hidden by prefetching",
        "reads and decodes in turn",
        "threads that read and decode",
        "decoding fills the cores",
        "one thread decodes what many read",
        "one thread reads what many decode",
        "one thread reads ahead of one that decodes",
        "listing on threads before the first step",
        "I/O behind long steps",
        "a save between quick steps",
        "a save on the job's thread",
    ],
)
def test_delay_is_what_fast_storage_would_save(phases, expected):
    assert delay_share(*phases) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("variables", "cores"),
    [
        ({}, 48),
        ({"OMPI_COMM_WORLD_LOCAL_SIZE": "8", "SLURM_STEP_TASKS_PER_NODE": "1"}, 8),
        ({"SLURM_STEP_TASKS_PER_NODE": "4(x2),3"}, 16),
        ({"MPI_LOCALNRANKS": "0"}, 48),
    ],
)
def test_ranks_on_one_host_share_its_cores(monkeypatch, variables, cores):
    monkeypatch.setattr(_job.os, "environ", variables)
    monkeypatch.setattr(_job.os, "cpu_count", lambda: 64)
    monkeypatch.setattr(_job.os, "sched_getaffinity", lambda _: range(48))
    monkeypatch.setattr(_job.Path, "read_text", lambda _: "max 100000")
    assert _job.usable_cores() == cores
