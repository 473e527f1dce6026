"""The stored format."""

import dataclasses
import re
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.tracer.bare_capture import read_record
from tests.analysis.encoding import encode
from tests.tracer.records import by_file, calls
from tf_darshan import _record

PROTO = Path(_record.__file__).with_name("io_record.proto")
VERSION_1 = (Path(__file__).parent / "fixtures/version1.record").read_bytes()


def test_the_decoders_schema_is_the_protos(tmp_path):
    command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO.parent}", PROTO.name]
    subprocess.run([*command, f"-o{tmp_path}/set"], check=True)
    (compiled,) = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file

    def shape(file):
        return {
            (message.name, field.name, field.number, field.label, field.type, field.type_name)
            for message in file.message_type
            for field in message.field
        }

    assert shape(_record.file_descriptor()) == shape(compiled)


def test_the_proto_names_every_column(trace):
    record = trace("with capture(): pass")
    tables = [value for value in vars(record).values() if hasattr(value, "column_names")]
    columns = {re.sub(r"_\d$", "_0", name) for table in tables for name in table.column_names}
    assert len(tables) == 10
    assert columns <= set(re.findall(r"\w+", PROTO.read_text()))


def test_version_1_still_opens():
    record = _record.decode(VERSION_1)
    row = by_file(record, "posix", "/")["data/a"]
    assert (row["opens"], row["reads"], row["bytes_read"], row["zero_reads"]) == (1, 2, 300, 1)
    assert calls(record)["pread"]["count"] == 2
    assert record.events["length"].to_pylist() == [0, 300, 0, 0]
    assert _record.decode(encode(record)) == record


def test_a_newer_version_says_to_upgrade():
    newer = encode(dataclasses.replace(_record.decode(VERSION_1), version=2))
    with pytest.raises(_record.RecordError, match="version 2.*upgrade"):
        _record.decode(newer)


@settings(max_examples=200)
@given(st.integers(0, len(VERSION_1) - 1), st.integers(0, 255))
def test_a_damaged_record_is_refused_or_is_valid(position, byte):
    try:
        record = _record.decode(VERSION_1[:position] + bytes([byte]) + VERSION_1[position + 1 :])
    except _record.RecordError as error:
        assert str(error).startswith("the I/O record")
    else:
        record.files.validate(full=True)
        record.events.validate(full=True)


def test_a_short_capture_of_many_calls_draws_few_unless_told(run_traced, tmp_path):
    run_traced(
        """
        fd = os.open("a", os.O_RDWR | os.O_CREAT)
        for name, setting in (("unset", None), ("set", 60_000)):
            configure(max_drawn_events=setting)
            with capture(name):
                for _ in range(55_000):
                    os.pread(fd, 1, 0)
        """
    )
    unset, chosen = (read_record(tmp_path / name) for name in ("unset", "set"))
    expected = min(max(unset.duration_ns // 500_000, 1_000), 50_000)
    assert (len(unset.events) - unset.undrawn_events, chosen.undrawn_events) == (expected, 0)


@pytest.mark.parametrize(("asked", "stored"), [("", ""), ("yes", "--token 'a b'")])
def test_arguments_are_stored_only_if_asked_for(trace, tmp_path, asked, stored):
    record = trace("with capture(): pass", "--token", "a b", TF_DARSHAN_RECORD_ARGUMENTS=asked)
    assert (record.command, record.arguments) == ("-c", stored)
    assert (b"token" in (tmp_path / "capture.xspace").read_bytes()) == bool(asked)


def test_alignment_and_the_slowest_call(trace, tmp_path):
    (tmp_path / "a").write_bytes(bytes(16 << 20))
    record = trace(
        """
        import mmap
        fd, space = os.open("a", os.O_RDONLY), memoryview(mmap.mmap(-1, 16 << 20))
        with capture():
            os.preadv(fd, [space[:8], space[9:16]], 0)
            os.preadv(fd, [space[:5]], 3)
            os.preadv(fd, [space], 0)
        """
    )
    (row,) = record.posix.to_pylist()
    assert (row["mem_not_aligned"], row["file_not_aligned"]) == (1, 1)
    slowest = max(record.events.to_pylist(), key=lambda event: event["duration_ns"])
    assert row["max_read_size"] == slowest["length"]
    assert record.files["block_size"].to_pylist() == [(tmp_path / "a").stat().st_blksize]
