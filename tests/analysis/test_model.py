"""The model's figures, on profiles whose every timing is known."""

import dataclasses
import gc
import pickle
import warnings

import numpy as np
import pyarrow as pa
import pytest

from tests.analysis.synthetic import (
    WAIT,
    Call,
    Span,
    make_record,
    make_space,
    read_stored,
    save,
    step,
    write_profile,
)
from tf_darshan import load
from tf_darshan._cli.inputs import read_profiles
from tf_darshan._findings import diagnose
from tf_darshan._model import used_files, xspace
from tf_darshan._model.bandwidth import bandwidth
from tf_darshan._model.grouping import by_capture, by_job, summarize


def test_eight_threads_blocked_together_are_one_busy_second(tmp_path):
    write_profile(tmp_path, [Call("pread", f"/d/{i}", 2, 1, 500, thread=i) for i in range(8)])
    (profile,) = load(tmp_path)
    summary = profile.summary
    assert (summary.busy_seconds, summary.thread_seconds) == (1, 8)
    assert (summary.files, summary.bytes_read, summary.read_bandwidth) == (8, 4000, 400)
    assert summary.read_sizes == summary.file_sizes == [0, 8, 0, 0, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("line_id_bits", [64, 32])
def test_calls_go_to_the_innermost_op_of_their_thread(tmp_path, monkeypatch, line_id_bits):
    monkeypatch.setattr(xspace, "_CHUNK_BYTES", 40)  # Every line then spans several chunks.
    calls = [
        Call("pread", "/d/a", 1.2, 0.1, 10),
        Call("pread", "/d/a", 2.5, 0.1, 20),
        Call("pread", "/d/b", 1.2, 0.1, 40, thread=1),
        Call("write", "/d/c", 5.0, 0.1, 80),
    ]
    spans = [
        Span("EagerLocalExecute: Outer", 1, 2),
        Span("load/read:ReadFile", 1.1, 0.5, stats=(("x" * 9, 2**62),) * 20),
        Span("ThreadpoolListener::Record", 1.15, 0),
        Span("io: pread", 1.2, 0.1),
        Span("other:Decode", 4, 2, thread=1),
        step(7, 2, 1),
    ]
    save(make_space(make_record(calls), spans, line_id_bits=line_id_bits), tmp_path)
    (profile,) = load(tmp_path)
    events = profile.events.to_pydict()
    assert events["op"] == ["ReadFile", "Outer", None, None]
    assert events["step"] == [None, 7, None, None]
    assert events["path"] == ["/d/a", "/d/a", "/d/b", "/d/c"]
    assert events["thread"] == [1000, 1000, 1001, 1000]
    moved = {
        row["op"]: (row["bytes_read"], row["bytes_written"]) for row in profile.ops.to_pylist()
    }
    assert moved == {"ReadFile": (10, 0), "Outer": (20, 0), "(no TensorFlow op)": (40, 80)}


def test_only_io_that_the_job_waits_for_is_delay(tmp_path):
    calls = [
        Call("pread", "/d/a", 0, 3, 10, thread=1),  # Half a second of it is within a wait.
        Call("pread", "/d/b", 3.5, 0.25, 10),  # On the training thread.
        Call("write", "/c/background", 1, 1, 10, thread=2),
        Call("write", "/c/between", 4, 2, 10, thread=2),
    ]
    spans = [step(1, 0, 2), Span(WAIT, 0, 0.5), step(2, 2, 2), Span(WAIT, 3, 0.5)]
    write_profile(tmp_path, calls, spans)
    (profile,) = load(tmp_path)
    waiting = profile.waiting
    assert waiting.input_wait_share == pytest.approx(0.25)
    assert (waiting.read_delay_seconds, waiting.write_delay_seconds) == pytest.approx((0.75, 2))
    assert profile.steps["bytes_read"].to_pylist() == [0, 20]


def test_a_step_marked_twice_counts_once(tmp_path):
    keras = [step(i, i, 0.9, name="Profiled batch", root=False) for i in range(3)]
    write_profile(tmp_path, [], keras, name="1/node")
    write_profile(tmp_path, [], keras + [step(i + 5, i + 0.01, 0.9) for i in range(3)], start=20)
    assert [p.steps["step"].to_pylist() for p in load(tmp_path)] == [[0, 1, 2], [5, 6, 7]]


def test_a_fetch_just_before_a_marker_belongs_to_that_step(tmp_path):
    write_profile(
        tmp_path, [], [Span(WAIT, 0, 3), step(1, 3.5, 0.5), Span(WAIT, 5, 3), step(2, 8.5, 0.5)]
    )
    assert load(tmp_path)[0].waiting.input_wait_share == pytest.approx(0.75)


def test_bandwidth_spreads_bytes_and_survives_dropped_events(tmp_path):
    record = make_record([Call("pread", "/d/a", 1, 2, 600)], seconds=4)
    save(make_space(record), tmp_path / "whole")
    rows = {"bucket": [1, 2], "layer": ["posix"] * 2, "category": ["read"] * 2, "bytes": [300] * 2}
    events, activity = record.events.slice(0, 0), pa.table(rows)
    dropped = dataclasses.replace(
        record, events=events, dropped_events=1, activity=activity, bucket_ns=10**9
    )
    save(make_space(dropped), tmp_path / "dropped")
    for profile in read_stored(tmp_path):
        assert bandwidth([profile], "read", 0, 4, 4) == pytest.approx([0, 300, 300, 0])
        assert not bandwidth([profile], "write", 0, 4, 4).any()
        assert profile.waiting.read_delay_seconds == 2


def test_under_keeps_whole_folder_names_only(tmp_path):
    paths = ["/data/a", "/data2/a", "/data/sub/b", "s3://bucket/data/c"]
    calls = [Call("s3 read" if ":" in p else "pread", p, i, 1, 10**i) for i, p in enumerate(paths)]
    write_profile(tmp_path, calls)
    (profile,) = load(tmp_path)
    narrowed = profile.under("/data/")
    assert (narrowed.summary.bytes_read, narrowed.summary.busy_seconds) == (101, 2)
    assert narrowed.events["path"].to_pylist() == narrowed.posix["path"].to_pylist() == paths[0:3:2]
    assert sum(narrowed.summary.latencies["read"]) == 2
    assert profile.under("s3e://bucket").summary.s3["bytes_read"] == 1000
    assert profile.under("/nowhere").summary.files == 0


def test_ranks_and_captures_are_grouped_by_time_not_by_folder(tmp_path):
    for rank, late in enumerate([0, 0.4, 1.1]):
        for capture, start in enumerate([0, 100]):
            calls = [Call("pread", "/d/shared", 0, 1, 10), Call("pread", f"/d/{rank}", 1, 1, 10)]
            header = {"rank": rank, "pid": rank + 1, "start": start + late}
            write_profile(tmp_path, calls, name=f"{capture}{rank}/node", **header)
    write_profile(tmp_path, [], name="later/node", pid=50, start=500)
    profiles = read_stored(tmp_path)
    assert [[p.rank for p in capture] for capture in by_capture(profiles)] == [[0, 1, 2]] * 2 + [
        [0]
    ]
    assert [len(job) for job in by_job(profiles)] == [2, 1]
    merged = summarize(profiles[:6])
    assert (merged.files, merged.bytes_read, merged.posix["reads"]) == (4, 120, 12)
    assert (merged.seconds, merged.process_seconds) == pytest.approx((22.2, 60))
    assert merged.mounts["files"].to_pylist() == [4]


def test_runs_in_nested_folders_are_found_and_named(tmp_path):
    write_profile(tmp_path / "2026-01-01" / "train", [], start=5)
    path = write_profile(tmp_path, [])
    assert [(p.run, p.capture) for p in load(tmp_path)] == [
        (".", "capture"),
        ("2026-01-01/train", "capture"),
    ]
    assert [p.path for p in load(path)] == [str(path)]


def test_unreadable_profiles_are_named_and_the_rest_load(tmp_path):
    record = make_record([Call("pread", "/d/a", 0, 1, 10)])
    good = save(make_space(record), tmp_path, "good/node")
    save(make_space(dataclasses.replace(record, version=99)), tmp_path, "newer/node")
    save(make_space(dataclasses.replace(record, files=pa.table({}))), tmp_path, "dangling/node")
    save(make_space(b"\xff" * 9), tmp_path, "garbled/node")
    good.with_name("cut.xplane.pb").write_bytes(good.read_bytes()[:-20])
    good.with_name("empty.xplane.pb").touch()
    with pytest.warns(UserWarning) as caught:
        assert [profile.path for profile in load(tmp_path)] == [str(good)]
    messages = [str(warning.message) for warning in caught]
    for name, cause in [
        ("newer", "upgrade"),
        ("dangling", "out of range"),
        ("garbled", "damaged"),
        ("cut.", "ends early"),
        ("empty.", "is empty"),
    ]:
        assert sum(name in m.replace(str(tmp_path), "") and cause in m for m in messages) == 1


def test_any_changed_byte_gives_a_warning_or_a_usable_profile(tmp_path):
    calls = [Call("open", "/d/a", 0, 1), Call("pread", "/d/a", 1, 1, 10)]
    path = write_profile(tmp_path, calls, [step(1, 0, 3), Span(WAIT, 0, 2), Span("a:Op", 0, 2)])
    original, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for position in random.choice(len(original), 150, replace=False):
        damaged = bytearray(original)
        damaged[position] ^= 1 << random.integers(8)
        path.write_bytes(damaged)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            profiles = load(path)
        # With another name, our plane is somebody else's, and the profile one without a record.
        assert profiles or caught or b"\x12\x08/host:io" not in damaged
        refused += not profiles
        for profile in profiles:
            assert profile.events.num_rows == 2
            assert isinstance(profile.findings, list)
    assert 0 < refused < 150


def test_reads_on_the_training_thread_are_delay_though_events_were_dropped(tmp_path):
    calls = [Call("pread", "/d/a", 1 + i, 1, 10) for i in range(8)]
    record = make_record(calls)
    for name, kept, header in [("1", 2, {"dropped_events": 6}), ("2", 0, {"timeline": False})]:
        partial = dataclasses.replace(record, events=record.events.slice(0, kept), **header)
        save(make_space(partial, [Span(WAIT, 0, 0.01)]), tmp_path / name)
    some, none = read_stored(tmp_path)
    assert some.waiting.read_delay_seconds == pytest.approx(8)
    assert diagnose([none]).verdict.startswith("Cannot tell")
    assert not diagnose([none]).findings


def test_without_steps_a_write_is_delay_only_if_the_fetches_pause(tmp_path):
    write = Call("write", "/c/model.ckpt", 1, 5, 10**8, thread=2)
    fetches = [Span(WAIT, i / 10, 0.001) for i in range(100)]
    write_profile(tmp_path / "1", [write], fetches)
    write_profile(tmp_path / "2", [write], fetches[:10] + fetches[61:])
    hidden, stalled = (profile.waiting.write_delay_seconds for profile in load(tmp_path))
    assert (hidden, stalled) == pytest.approx((0.05, 5))


@pytest.mark.parametrize("order", ["a0 b0 a1 b1", "a0 b1 a1 b0"])
def test_jobs_that_run_side_by_side_keep_their_own_ranks(tmp_path, order):
    for pid, (run, rank) in enumerate(order.split()):
        write_profile(
            tmp_path / run, [], name=f"{pid}/node", rank=int(rank), pid=pid, start=pid / 10
        )
    assert [[p.run for p in each] for each in by_capture(read_stored(tmp_path))] == [
        ["a"] * 2,
        ["b"] * 2,
    ]


def test_a_long_job_does_not_hold_every_profile_s_files(tmp_path, monkeypatch, cli):
    for piece in range(12):
        calls = [Call("pread", f"/d/{piece + i}", i / 100, 0.001 + i / 1e6, 10) for i in range(500)]
        write_profile(tmp_path, calls, name=f"{piece}/node", start=10 * piece)

    def held_bytes():
        before = pa.total_allocated_bytes()
        folder = read_profiles(tmp_path, lambda profile: profile.summary, under="/d")
        held = pa.total_allocated_bytes() - before
        assert summarize(folder.profiles).files == 511
        return held

    gc.collect()
    monkeypatch.setattr(used_files, "_KEPT_BYTES", 1 << 60)
    whole, text = held_bytes(), cli("report", tmp_path).out
    monkeypatch.setattr(used_files, "_KEPT_BYTES", 0)
    assert held_bytes() < whole / 4
    assert cli("report", tmp_path).out == text


def test_a_summary_is_a_value(tmp_path):
    write_profile(tmp_path, [Call("pread", "/d/a", 0, 1, 10)])
    assert pickle.loads(pickle.dumps(load(tmp_path)[0].summary)) == load(tmp_path)[0].summary


def test_without_steps_a_save_on_the_main_thread_in_every_step_is_delay(tmp_path):
    saves = [Call("write", "/c/model.ckpt", i + 0.1, 0.8, 10**8, thread=2) for i in range(8)]
    write_profile(tmp_path, saves, [Span(WAIT, i, 0.001) for i in range(9)], pid=1002)
    assert load(tmp_path)[0].waiting.write_delay_seconds == pytest.approx(6.4)


def test_start_up_s_events_do_not_stand_for_the_dropped_ones(tmp_path):
    kept = [Call("pread", "/d/index", 0, 1), Call("pread", "/d/a", 2.1, 0.005, thread=1)]
    record = make_record([*kept, Call("pread", "/d/a", 3, 40, thread=1)], seconds=60)
    partial = dataclasses.replace(record, events=record.events.slice(0, 2), dropped_events=1)
    save(make_space(partial, [Span(WAIT, 2, 0.01)]), tmp_path)
    (profile,) = read_stored(tmp_path)
    assert profile.waiting.read_delay_seconds == pytest.approx(1.01)
    assert diagnose([profile]).verdict.startswith("Cannot tell")


def test_the_verdict_cannot_tell_if_any_rank_s_cannot(tmp_path):
    for rank, (busy, waited) in enumerate([(0.2, 0.1), (8, 0.05)]):
        calls, header = [Call("pread", "/d/a", 0, busy)], {"rank": rank, "timeline": False}
        record = make_record(calls, seconds=10, **header)
        record = dataclasses.replace(record, events=record.events.slice(0, 0))
        save(make_space(record, [Span(WAIT, 0, waited)]), tmp_path / str(rank))
    assert diagnose(read_stored(tmp_path)).verdict.startswith("Cannot tell")
