"""`tf-darshan export`, read back by PyDarshan."""

import dataclasses
import os

import darshan
import numpy as np
import pytest
import tensorflow as tf
from darshan.backend.cffi_backend import accumulate_records
from darshan.cli import summary
from matplotlib.figure import Figure

import tf_darshan
from tests.analysis.synthetic import Call, make_record, make_space, save, write_profile


def records(log, module):
    """Each file's counters, by its name."""
    frames = log.records[module].to_df()
    rows = frames["counters"].merge(frames["fcounters"]).to_dict("records")
    return {os.path.basename(log.name_records[row["id"]]): row for row in rows}


@pytest.fixture
def export(cli, tmp_path):
    """The log of the one profile in `logs`."""
    return lambda logs=tmp_path / "logs": cli("export", logs, "-o", tmp_path / "out").out.strip()


@pytest.fixture
def headings(monkeypatch):
    """Makes PyDarshan's summary, with coarse pictures, and returns the titles of its figures."""
    savefig = Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda figure, file, **_: savefig(figure, file, dpi=20))

    def summarize(path):
        figures = summary.ReportData(path, enable_dxt_heatmap=True).figures
        return [figure.fig_title for figure in figures]

    return summarize


def test_pydarshan_reads_the_same_counters_and_makes_its_summary(export, headings, tmp_path):
    data = tmp_path / "my data"
    data.mkdir()
    with tf.profiler.experimental.Profile(str(tmp_path / "logs")):
        with open(data / "raw", "w+b", buffering=0) as file:
            file.write(bytes(5000))
            for offset in (0, 2000, 4000, 200):
                os.pread(file.fileno(), 2000, offset)
        tf.io.write_file(str(data / "buffered"), "x" * 300)
        os.rename(data / "raw", data / "renamed")
    path = export()
    (profile,) = tf_darshan.load(tmp_path / "logs")

    with darshan.DarshanReport(path) as log:
        raw, buffered = records(log, "POSIX")["raw"], records(log, "STDIO")["buffered"]
        expected = {
            "OPENS": 1,
            "READS": 4,
            "WRITES": 1,
            "BYTES_READ": 7000,
            "BYTES_WRITTEN": 5000,
            "MAX_BYTE_READ": 4999,
            "CONSEC_READS": 2,
            "RW_SWITCHES": 1,
            "SIZE_READ_100_1K": 1,
            "SIZE_READ_1K_10K": 3,
            "SIZE_WRITE_1K_10K": 1,
            "ACCESS1_ACCESS": 2000,
            "ACCESS1_COUNT": 3,
            "FILE_ALIGNMENT": data.stat().st_blksize,
            "FILE_NOT_ALIGNED": 3,
            "MEM_ALIGNMENT": 8,
            "MAX_WRITE_TIME_SIZE": 5000,
        }
        assert {name: raw[f"POSIX_{name}"] for name in expected} == expected
        renames = [
            [records(log, "POSIX")[name][f"POSIX_RENAME_{end}"] for end in ("SOURCES", "TARGETS")]
            for name in ("raw", "renamed")
        ]
        assert renames == [[1, 0], [0, 1]]
        order = "OPEN_START WRITE_START READ_START READ_END CLOSE_END"
        times = [raw[f"POSIX_F_{name}_TIMESTAMP"] for name in order.split()]
        assert times[0] > 0 and times == sorted(times) and times[-1] <= profile.seconds
        own = profile.under(data / "raw").summary
        assert raw["POSIX_F_READ_TIME"] == pytest.approx(own.posix["read_seconds"])
        assert (buffered["STDIO_WRITES"], buffered["STDIO_BYTES_WRITTEN"]) == (1, 300)
        (trace,) = [t for t in log.records["DXT_POSIX"] if t["id"] == raw["id"]]
        reads = [(each["offset"], each["length"]) for each in trace["read_segments"]]
        assert reads == [(0, 2000), (2000, 2000), (4000, 1000), (200, 2000)]
        assert len(trace["write_segments"]) == 1
        heat = log.heatmaps["POSIX"].to_df(ops=["read"]).to_numpy().sum()
        assert heat == profile.summary.posix["bytes_read"]
        assert log.metadata["job"]["run_time"] == pytest.approx(profile.seconds, abs=1e-3)

    maps = [title for title in headings(path) if title.startswith("Heat Map")]
    assert maps == [f"Heat Map: {name}" for name in ("HEATMAP POSIX", "DXT_POSIX", "HEATMAP STDIO")]


def test_a_capture_of_np_fromfile_alone_has_a_summary(export, headings, tmp_path):
    np.arange(1000).tofile(tmp_path / "array")
    with tf.profiler.experimental.Profile(str(tmp_path / "logs")):
        np.fromfile(tmp_path / "array")
    assert "Heat Map: HEATMAP STDIO" in headings(export())


@pytest.mark.parametrize(
    ("calls", "header", "heading"),
    [
        ([Call("open", "/d/a", 0, 1), Call("pread", "/d/a", 1, 1)], {}, "Operation Counts"),
        ([Call("write", "/d/a", 0, 0.5, 1)], {"seconds": 0}, "Heat Map: HEATMAP POSIX"),
        ([Call("s3 read", "s3://bucket/key", 0, 1, 10)], {}, "&nbsp;"),
    ],
    ids=["no bytes", "one byte that outlasts the capture", "no local file"],
)
def test_a_capture_with_next_to_nothing_has_a_summary(
    export, headings, tmp_path, calls, header, heading
):
    write_profile(tmp_path / "logs", calls, **header)
    assert heading in headings(export())


@pytest.mark.parametrize("timeline", [True, False])
def test_pydarshans_rate_is_by_the_wall_clock_when_threads_read_at_once(export, tmp_path, timeline):
    calls = [Call("pread", f"/d/{i}", 1, 2, 100 << 20, thread=i) for i in range(8)]
    record = make_record(calls, timeline=timeline)
    record = dataclasses.replace(record, events=record.events.slice(0, 8 * timeline))
    save(make_space(record), tmp_path / "logs")
    with darshan.DarshanReport(export()) as log:
        derived = accumulate_records(log.records["POSIX"].to_df(), "POSIX", 1).derived_metrics
        assert derived.agg_perf_by_slowest == pytest.approx(8 * 100 / 2)
        assert log.metadata["job"]["metadata"]["posix_concurrency"] == "8"


@pytest.mark.parametrize(
    ("dropped", "expected"), [(0, [2, 100, 7, -1]), (1, [-1, -1, -1, -1])], ids=["all", "some"]
)
def test_counters_that_an_old_record_lacks_come_from_its_events(
    export, tmp_path, dropped, expected
):
    calls = [
        Call("pread", "/d/a", 0, 1, 4096, 0),
        Call("pread", "/d/a", 1, 3, 100, 4096),
        Call("pread", "/d/a", 4, 2, 5000, 4196),
        Call("write", "/d/a", 6, 1, 7, 9196),
    ]
    write_profile(tmp_path / "logs", calls, dropped_events=dropped)
    names = "FILE_NOT_ALIGNED MAX_READ_TIME_SIZE MAX_WRITE_TIME_SIZE MEM_NOT_ALIGNED"
    with darshan.DarshanReport(export()) as log:
        assert [records(log, "POSIX")["a"][f"POSIX_{name}"] for name in names.split()] == expected


@pytest.mark.parametrize(
    ("path", "dropped", "partial"),
    [("/d/a", 0, set()), ("/d/a", 5, {"DXT_POSIX"}), ("<other files>", 0, {"POSIX", "DXT_POSIX"})],
)
def test_modules_that_lack_records_are_marked_partial(export, tmp_path, path, dropped, partial):
    write_profile(tmp_path / "logs", [Call("pread", path, 0, 1, 10)], dropped_events=dropped)
    with darshan.DarshanReport(export()) as log:
        assert {name for name, module in log.modules.items() if module["partial_flag"]} == partial


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ({"command": "train.py --hf-token=SECRET"}, "train.py"),
        ({"command": "'my job.py' --password SECRET"}, "'my job.py'"),
        ({"command": "train.py", "arguments": "--epochs 3"}, "train.py --epochs 3"),
    ],
    ids=["from 0.1.0", "from 0.1.0, quoted", "asked for"],
)
def test_arguments_are_exported_only_if_the_user_asked_to_store_them(
    export, tmp_path, header, expected
):
    write_profile(tmp_path / "logs", [Call("pread", "/d/a", 0, 1, 10)], **header)
    with darshan.DarshanReport(export()) as log:
        assert log.metadata["exe"] == expected
        assert "SECRET" not in repr([log.metadata, log.mounts, log.name_records])


def test_each_profile_gets_a_log_even_with_no_local_io(cli, tmp_path):
    write_profile(tmp_path / "a b", [Call("s3 read", "s3://bucket/key", 0, 1, 10)])
    write_profile(tmp_path / "a_b", [])
    output = cli("export", tmp_path, "-o", tmp_path / "out")
    assert "no module for S3" in output.err
    metadata = []
    for path in sorted(set(output.out.splitlines())):
        with darshan.DarshanReport(path) as log:
            metadata.append(log.metadata["job"]["metadata"].get("s3_bytes_read"))
    assert metadata == [None, "10"]
