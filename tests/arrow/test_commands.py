"""`info`, and the commands that look at data."""

import json
import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tf_arrow_ops as arrow_ops
from tests.arrow.test_types import TABLE as EVERY_TYPE
from tf_arrow_ops._cli.main import main
from tools.link import Fault


@pytest.fixture
def command(capsys):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        printed = capsys.readouterr()
        return printed.out or printed.err

    return run


@pytest.fixture
def paths(tmp_path):
    images = pa.FixedShapeTensorArray.from_numpy_ndarray(np.full((6, 32, 32), 7, np.uint8))
    table = pa.table(
        {"image": images, "label": [0, 1] * 3, "name": ["\x1b[2J", *"bcdef"]},
        metadata={"classes": '["cat", "dog"]'},
    )
    return arrow_ops.write_dataset(table, tmp_path, rows_per_batch=2, shard_bytes=1)


def flip_a_bit(path):
    data = bytearray(Path(path).read_bytes())
    data[len(data) // 2] ^= 1
    Path(path).write_bytes(data)


def test_info(tmp_path, paths, command):
    about = arrow_ops.info(tmp_path)
    assert (about.rows, about.files, about.classes) == (6, paths, ["cat", "dog"])
    assert about.bytes == sum(map(os.path.getsize, paths))
    assert about.schema.names == ["image", "label", "name"]
    text = command("info", tmp_path)
    assert text.startswith("6 rows, ")
    assert "uint8 [None, 32, 32]" in text
    assert text.endswith("Classes: 0 cat, 1 dog\n")
    described = json.loads(command("info", *paths[:2], "--json"))
    assert (described["rows"], described["files"], described["advice"]) == (4, paths[:2], None)
    assert described["columns"][1] == {"name": "label", "type": "int64", "tensor": "int64 [None]"}


def test_info_of_a_table_in_memory():
    about = arrow_ops.info({"id": [1, 2]})
    assert (about.rows, about.bytes, about.files, about.classes) == (2, 0, [], None)


def test_info_says_when_repacking_would_help_the_shuffle(tmp_path):
    pq.write_table(pa.table({"x": np.zeros(1 << 20)}), tmp_path / "0.parquet")
    for number in range(1, 40):
        os.link(tmp_path / "0.parquet", tmp_path / f"{number}.parquet")
    assert "repack" in arrow_ops.info(tmp_path).advice


def test_head_crosses_files_and_keeps_values_as_text(tmp_path, paths, command):
    lines = command("head", tmp_path, "-n", 3).splitlines()
    assert [line.rsplit(maxsplit=2) for line in lines] == [
        ["image", "label", "name"],
        ["[7, 7, 7, 7, 7, 7, ...]", "0", r"'\x1b[2J'"],
        ["[7, 7, 7, 7, 7, 7, ...]", "1", "'b'"],
        ["[7, 7, 7, 7, 7, 7, ...]", "0", "'c'"],
    ]


@pytest.mark.parametrize("name", ["info", "head"])
def test_the_advice_to_choose_a_type_can_be_followed(tmp_path, command, name):
    pq.write_table(pa.table({"zip": [7]}), tmp_path / "a")
    pq.write_table(pa.table({"zip": ["007"]}), tmp_path / "b")
    assert "--type 'zip'=TYPE" in command(name, tmp_path, status=1)
    assert "zip" in command(name, tmp_path, "--type", "zip=string")


def test_every_type_can_be_shown(tmp_path, command):
    arrow_ops.write_dataset(EVERY_TYPE, tmp_path)
    assert len(command("head", tmp_path, "-n", 99).splitlines()) == 1 + len(EVERY_TYPE)
    assert len(command("info", tmp_path).splitlines()) == 3 + EVERY_TYPE.num_columns


def test_verify_names_each_damaged_or_missing_file(tmp_path, paths, command):
    numbers = pa.table({"label": np.random.default_rng(0).integers(2**62, size=1000)})
    pq.write_table(numbers, tmp_path / "x.parquet", write_page_checksum=True, compression="none")
    assert "4 files and found 0 problems" in command("verify", tmp_path)
    os.remove(paths[0])
    flip_a_bit(paths[2])
    flip_a_bit(tmp_path / "x.parquet")
    named = [line.partition(":")[0] for line in command("verify", tmp_path, status=1).splitlines()]
    assert named[:-1] == [paths[0], paths[2], str(tmp_path / "x.parquet")]


def test_verify_does_not_take_a_refusal_for_damage(bucket, link, command):
    arrow_ops.write_dataset({"id": [1]}, f"s3://{bucket}/data")
    link.inject(Fault("status", target=r"\.arrow", status=403, code="AccessDenied", times=None))
    assert command("verify", f"s3://{bucket}/data", status=1).startswith("error: ")


@pytest.mark.parametrize("name", ["info", "head", "verify", "index"])
def test_a_wrong_path_is_named(tmp_path, command, name):
    assert "absent" in command(name, tmp_path / "absent", status=1)
    assert not (tmp_path / "absent").exists()


def test_nothing_here_needs_tensorflow(bucket, run_python):
    source = """
        import sys
        sys.modules["tensorflow"] = None
        import tf_arrow_ops
        from tf_arrow_ops._cli.main import main
        for folder in sys.argv[1:]:
            tf_arrow_ops.write_dataset({"id": [1, 2]}, folder)
            assert tf_arrow_ops.info(folder).rows == 2
            assert not any(main([name, folder]) for name in ("info", "head", "verify", "index"))
    """
    assert run_python(source, "local", f"s3://{bucket}/data").stdout.count("2 rows") == 2


def test_verify_does_not_take_a_late_year_for_damage(tmp_path, command):
    table = pa.table({"until": pa.array([253402214400], pa.timestamp("s"))})
    pq.write_table(table, tmp_path / "a", use_deprecated_int96_timestamps=True, store_schema=False)
    assert "0 problems" in command("verify", tmp_path)


def test_index_says_when_no_file_is_left(tmp_path, paths, command):
    for path in paths:
        os.remove(path)
    assert "are missing" in command("index", tmp_path, status=1)
