"""`pack` on folders of small files: which are examples, and how their classes are numbered."""

import json

import pyarrow as pa
import pytest

import tf_arrow_ops as arrow_ops
from tf_arrow_ops._cli.main import main
from tools.link import Fault


def put(root, names):
    for name in names.split():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("" if "empty" in name else f"bytes of {name}")
    return root


def read(shards):
    return pa.concat_tables(pa.ipc.open_file(shard).read_all() for shard in shards)


def labels(shards):
    table = read(shards)
    return dict(zip(table["path"].to_pylist(), table["label"].to_pylist(), strict=True))


@pytest.mark.parametrize(
    ("examples", "others"),
    [
        ("a.jpg b.PNG", "a.xml b.xml a.json b.json labels.csv README.md boxes.mat"),
        ("a.txt b.txt c.txt", "vocabulary.bin LICENSE.txt"),
        ("0a1b 2c3d e.exe", "_SUCCESS hashes.txt"),
        ("_DSC1.JPG", "_DSC1.JPG.xmp Thumbs.db"),
    ],
)
def test_side_files_and_empty_files_are_left_out_and_counted(tmp_path, capsys, examples, others):
    source = put(tmp_path / "in", f"{examples} {others} empty.jpg")
    paths = read(arrow_ops.pack(source, tmp_path / "out"))["path"].to_pylist()
    assert sorted(paths) == sorted(examples.split())
    notes = capsys.readouterr().err
    assert "Leaving out 1 empty" in notes
    assert f"Leaving out {len(others.split())} beside the examples" in notes


def test_a_broken_link_is_not_taken_for_an_empty_file(tmp_path):
    source = put(tmp_path / "in", "1.jpg")
    (source / "2.jpg").symlink_to("not fetched")
    with pytest.raises(FileNotFoundError, match=r"2\.jpg"):
        arrow_ops.pack(source, tmp_path / "out")


def test_tables_that_are_kept_whole_get_a_note(tmp_path, capsys):
    arrow_ops.pack(put(tmp_path / "in", "2023/a.csv 2024/a.csv"), tmp_path / "out")
    assert "--format csv" in capsys.readouterr().err


def test_include_names_the_examples(tmp_path):
    source = put(tmp_path / "in", "a/1.jpg a/1.XML b/2.jpg b/2.xml b/empty.xml notes/3.jpg")
    flags = ["--include", "*.xml", "--include", "b/*.jpg"]
    assert main(["pack", str(source), str(tmp_path / "out"), *flags]) == 0
    assert labels(tmp_path.glob("out/*.arrow")) == {"a/1.XML": 0, "b/2.jpg": 1, "b/2.xml": 1}


@pytest.fixture
def pets(tmp_path):
    names = "train/ant/1.jpg train/bee/1.jpg train/cat/1.jpg val/ant/1.jpg val/cat/1.jpg"
    return put(tmp_path / "pets", f"{names} test/unknown/1.jpg")


def test_labels_keep_their_numbers_from_split_to_split(pets, tmp_path):
    arrow_ops.pack(pets / "train", tmp_path / "first")
    (tmp_path / "names").write_bytes(b"\xef\xbb\xbfant\r\nbee \r\n\r\ncat\r\n")
    for given in (tmp_path / "first", tmp_path / "names", "ant, bee,cat", ["ant", "bee", "cat"]):
        shards = arrow_ops.pack(pets / "val", tmp_path / "second", classes=given, overwrite=True)
        assert labels(shards) == {"ant/1.jpg": 0, "cat/1.jpg": 2}
        assert json.loads(read(shards).schema.metadata[b"classes"]) == ["ant", "bee", "cat"]
    with pytest.raises(ValueError, match="has the class 'cat', which --classes lacks"):
        arrow_ops.pack(pets / "val", tmp_path / "third", classes="ant,bee")


def test_a_split_that_would_be_numbered_differently_is_refused(pets, tmp_path):
    for source in (pets / "val", pets / "val/*", pets / "val/**/*.jpg"):
        with pytest.raises(ValueError, match="'cat' would be label 1, .* 'bee' .* ant,bee,cat"):
            arrow_ops.pack(source, tmp_path / "out")
    arrow_ops.pack(pets / "train", tmp_path / "shards-train")
    (pets / "val").rename(tmp_path / "more")
    with pytest.raises(ValueError, match=f"pass --classes {tmp_path}/shards-train"):
        arrow_ops.pack(tmp_path / "more", tmp_path / "shards-val")


def test_splits_are_not_taken_for_classes(pets, tmp_path):
    with pytest.raises(ValueError, match="several splits"):
        arrow_ops.pack(pets, tmp_path / "out")
    vehicles = put(tmp_path / "vehicles", "bus/1.jpg train/1.jpg test_tube/1.jpg")
    assert len(labels(arrow_ops.pack(vehicles, tmp_path / "out"))) == 3


def test_appending_keeps_the_numbers_and_adds_new_classes(pets, tmp_path):
    arrow_ops.pack(pets / "train", tmp_path / "out")
    more = put(tmp_path / "more", "cat/2.jpg ape/2.jpg")
    assert main(["pack", str(more), str(tmp_path / "out"), "--append"]) == 0
    found = labels(tmp_path.glob("out/*.arrow"))
    assert (len(found), found["cat/2.jpg"], found["ape/2.jpg"]) == (5, 2, 3)
    assert arrow_ops.info(tmp_path / "out").classes == ["ant", "bee", "cat", "ape"]


def test_files_on_s3_are_fetched_side_by_side(minio, bucket, link, tmp_path):
    for i in range(20):
        minio.client().put_object(Bucket=bucket, Key=f"in/{i % 2}/{i}.jpg", Body=b"%d" % i)
    link.inject(Fault("delay", method="GET", target=r"\.jpg", seconds=0.5, times=None))
    table = read(arrow_ops.pack(f"s3://{bucket}/in", tmp_path))
    assert sorted(map(int, table["data"].to_pylist())) == list(range(20))
    assert len(link.requests("HEAD")) < 5
    starts = sorted(each.started for each in link.requests("GET") if ".jpg" in each.target)
    assert starts[-1] - starts[0] < 5  # One after another, they would be 9.5 s apart.
