"""The tracer inside real TensorFlow. One job makes every capture, since importing it is slow."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.tracer.bare_capture import read_record
from tests.analysis.synthetic import xplane as xplane_pb2
from tests.tracer.records import by_file, calls, total

# TensorFlow's clock is an estimate, and on a loaded machine can be a little out.
SLACK_PS = 500_000_000


@pytest.fixture(scope="module")
def job(tmp_path_factory, minio):
    folder = tmp_path_factory.mktemp("job")
    minio.client().create_bucket(Bucket="tracer")
    script = Path(__file__).with_name("tensorflow_job.py")
    settings = {"S3E_CACHE_DIR": str(folder / "cache"), "S3E_STALL_TIMEOUT": "600"}  # No hedges.
    environ = {**os.environ, **minio.environ(), **settings}
    result = subprocess.run(
        [sys.executable, script], cwd=folder, env=environ, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return folder


def xplane(job, name):
    (path,) = (job / "logs" / name).rglob("*.xplane.pb")
    return path


def drawn(plane, line):
    """Each event's name, start, end and stats."""
    for event in line.events:
        stats = {
            plane.stat_metadata[stat.metadata_id].name: getattr(stat, stat.WhichOneof("value"))
            for stat in event.stats
        }
        name = plane.event_metadata[event.metadata_id].name
        yield name, event.offset_ps, event.offset_ps + event.duration_ps, stats


def planes(job, name):
    space = xplane_pb2().XSpace.FromString(xplane(job, name).read_bytes())
    assert len({plane.name for plane in space.planes}) == len(space.planes)
    return {plane.name: plane for plane in space.planes}


def test_read_file_makes_two_reads_a_file(job):
    record = read_record(xplane(job, "files"))
    rows = [row for path, row in by_file(record, "posix", job).items() if path.startswith("files/")]
    assert [(r["opens"], r["reads"], r["zero_reads"], r["bytes_read"]) for r in rows] == [
        (1, 2, 1, 5000)
    ] * 40
    assert (record.rank, record.world_size, record.job_id) == (1, 2, "77")


def test_calls_nest_under_their_op_in_the_trace_viewer(job):
    found = planes(job, "files")
    host = found["/host:CPU"]
    nested = []
    for line in host.lines:
        events = list(drawn(host, line))
        ops = [(start, end) for name, start, end, _ in events if "ReadFile" in name]
        for name, start, end, stats in events:
            if name == "io: pread" and any(
                a - SLACK_PS <= start and end <= b + SLACK_PS for a, b in ops
            ):
                nested.append(stats)
    assert len(nested) == 80
    assert {(stats["offset"], stats["length"]) for stats in nested} == {(0, 5000), (5000, 0)}
    assert all(stats["file"].startswith(str(job / "files")) for stats in nested)

    costliest = found["/device:CUSTOM:Costliest files"].lines
    assert len(costliest) == 20
    assert all(line.name.startswith(str(job)) for line in costliest)


def test_the_trace_viewer_gets_the_longest_calls(job):
    record = read_record(xplane(job, "few"))
    host = planes(job, "few")["/host:CPU"]
    events = [
        event for line in host.lines for event in drawn(host, line) if event[0].startswith("io: ")
    ]
    longest = sorted(record.events["duration_ns"].to_pylist())[-10:]
    assert sorted((end - start) // 1000 for _, start, end, _ in events) == longest
    assert record.undrawn_events == len(record.events) - 10
    assert "max_drawn_events" in record.warnings[0]


def test_tfrecords_opened_before_the_capture(job):
    rows = by_file(read_record(xplane(job, "tfrecords")), "posix", job)
    left = dict(line.split() for line in (job / "unread.txt").read_text().splitlines())
    assert {path: rows[path]["bytes_read"] for path in left} == {p: int(n) for p, n in left.items()}
    assert sorted(rows[path]["opens"] for path in left) == [0] * 4 + [1] * 4


def test_copies_and_checkpoints(job):
    record = read_record(xplane(job, "writes"))
    assert by_file(record, "posix", job)["copy"]["bytes_written"] == 5000
    saved = sum(path.stat().st_size for path in job.glob("checkpoint*"))
    assert total(record.stdio, "bytes_written") >= saved > 400_000


@pytest.mark.parametrize("way", ["keras", "remote"])
def test_the_other_ways_in(job, way):
    assert total(read_record(xplane(job, way)).posix, "bytes_read") >= 5000


def test_s3_and_its_disk_cache(job):
    cold, warm = (read_record(xplane(job, name)) for name in ("s3-cold", "s3-warm"))
    size = 3 << 20
    row = by_file(cold, "s3", job)["s3://tracer/object"]
    assert row["bytes_read"] == row["bytes_fetched"] == calls(cold)["s3 GET"]["bytes"] == size
    assert 0 < row["stall_ns"] <= row["read_ns"] + row["meta_ns"]
    assert "/device:CUSTOM:S3 requests" in planes(job, "s3-cold")
    assert "s3://tracer" in cold.files["mount"].to_pylist()

    row = by_file(warm, "s3", job)["s3://tracer/object"]
    assert row["bytes_read"] == row["cache_bytes"] == size
    assert calls(warm)["cache read"]["bytes"] >= size
    for record in (cold, warm):
        assert not [path for path in by_file(record, "posix", job) if path.startswith("cache")]


def test_s3_retries(job):
    assert total(read_record(xplane(job, "s3-retry")).s3, "retries") == 2


def test_arrow_reports_what_it_hands_out_of_a_mapping(job):
    record = read_record(xplane(job, "arrow"))
    assert total(record.arrow, "decodes") > 0
    assert total(record.arrow, "bytes_read") >= 100 * 1024 * 4
    assert total(record.arrow, "read_ns") > 0
