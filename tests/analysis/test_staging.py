"""`tf-darshan stage` and `prefer_staged`."""

import os
import re
import subprocess
import sys

import pytest
import tensorflow as tf

import tf_darshan
from benchmarks.advice.testbed import KIB, capture, read_files
from tests.analysis.synthetic import Call, write_profile

SIZES = [1000, 2000, 3000, 4000, 90_000]


@pytest.fixture
def data(tmp_path):
    """Five files, and a profile in which each cost 1 s and 10 microseconds a byte."""
    paths = [tmp_path / "data" / f"class {i % 2}" / f"{i}é.bin" for i in range(len(SIZES))]
    calls, now = [], 0
    for index, (path, size) in enumerate(zip(paths, SIZES, strict=True)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes([index]) * size)
        calls.append(Call("pread", str(path), now, 1 + size / 1e5, size))
        now += calls[-1].seconds
    write_profile(tmp_path / "logs", calls, seconds=2 * now)
    return paths


@pytest.fixture
def stage(cli, tmp_path):
    def stage(budget, *options, status=0):
        arguments = [tmp_path / "logs", "--to", tmp_path / "fast", "--budget", budget, *options]
        return cli("stage", *arguments, status=status)

    return stage


def copies(tmp_path):
    return sorted(path.name[0] for path in (tmp_path / "fast").rglob("*.bin"))


def test_the_costliest_bytes_are_staged_and_the_gain_predicted(data, stage, tmp_path):
    output = stage("8%")
    assert copies(tmp_path) == ["0", "1", "2"]
    # They took 3.06 of the 12 seconds.
    assert float(re.findall(r"gain: (.*)%", output.out)[0]) == pytest.approx(34.2, abs=0.1)


def test_the_copy_of_a_private_file_is_private(data, stage, tmp_path):
    data[0].chmod(0o600)
    stage("8%")
    modes = [next((tmp_path / "fast").rglob(path.name)).stat().st_mode for path in data[:2]]
    assert modes == [path.stat().st_mode for path in data[:2]]


def test_a_second_run_copies_only_what_is_missing_and_keeps_to_its_budget(data, stage, tmp_path):
    stage("8%")
    next((tmp_path / "fast").rglob("0*")).write_bytes(b"cut short")
    with open(tmp_path / "fast/staged.jsonl", "a") as listing:
        listing.write('{"version": 1, "pa')
    (tmp_path / "fast/mine.bin").touch()
    assert "Copied 2 files; 2 already there." in stage("10 kB").out
    assert "removed 3 old copies" in stage("1.5KiB").out
    assert copies(tmp_path) == ["0", "m"]


def test_from_applies_the_cost_model_to_files_that_were_not_seen(data, stage, tmp_path):
    (tmp_path / "data/9 unseen.bin").write_bytes(bytes(500))
    assert "Chose 2 of 6 files" in stage("2%", "--from", tmp_path / "data", "--dry-run").out
    assert not (tmp_path / "fast").exists()
    stage("2%", "--from", tmp_path / "data")
    assert copies(tmp_path) == ["0", "9"]


def test_ranks_on_a_node_copy_once(data, tmp_path):
    command = [sys.executable, "-m", "tf_darshan", "stage", "logs", "--to=fast", "--budget=8%"]
    ranks = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(3)]
    copied = [re.findall(rb"Copied (\d)", rank.communicate()[0]) for rank in ranks]
    assert sorted(copied) == [[b"0"], [b"0"], [b"3"]]


def test_a_dataset_reads_the_copies_unless_the_source_changed(data, stage, tmp_path, monkeypatch):
    stage("8%")
    data[1].write_bytes(b"n" * SIZES[1])
    os.utime(data[1], (1, 1))
    monkeypatch.chdir(tmp_path)
    names = [str(data[0]), str(data[1]), os.path.relpath(data[2]), str(data[3])]
    with pytest.warns(UserWarning, match="1 of the 3 copies"):
        staged = tf_darshan.prefer_staged("fast")
    pairs = tf.data.Dataset.from_tensor_slices((names, [0, 1, 2, 3])).map(staged)
    found = {label: path.decode() for path, label in pairs.as_numpy_iterator()}
    assert [f"{tmp_path}/fast/" in found[i] for i in range(4)] == [True, False, True, False]
    for label, path in found.items():
        assert path.endswith(f"/{data[label].parent.name}/{data[label].name}")
        assert tf.io.read_file(path).numpy() == data[label].read_bytes()
    assert staged(data[0]) == found[0]


def test_an_empty_tier_warns_and_changes_nothing(tmp_path):
    with pytest.warns(UserWarning, match="Nothing is staged"):
        assert tf_darshan.prefer_staged(tmp_path)(tf.constant("a")) == "a"


def test_objects_are_staged_from_a_real_profile(bed, cli, link):
    paths = bed.objects([KIB, 2 * KIB, 200 * KIB])
    logs, fast = bed.new_folder(), bed.new_folder()
    capture(read_files(paths, 1), logs)
    cli("stage", logs, "--to", fast, "--budget", "8%")
    staged = tf.data.Dataset.from_tensor_slices(paths).map(tf_darshan.prefer_staged(fast))
    link.clear_requests()
    read_files(staged, 1)()
    assert {request.target[-5:] for request in link.requests()} == {"00002"}

    tf.io.write_file(paths[0], "replaced")
    with pytest.warns(UserWarning, match="1 of the 2 copies"):
        assert tf_darshan.prefer_staged(fast)(paths[0]) == paths[0]


def test_what_cannot_be_staged_is_named(data, stage, tmp_path):
    assert "needs a unit" in stage("8", status=2).err
    assert "more than all" in stage("120%", status=2).err
    assert "no file fits" in stage("10B", status=1).err
    assert "no file under" in stage("8%", "--from", tmp_path / "logs", status=1).err
    data[0].unlink()
    assert "0é.bin: it no longer exists" in stage("8%", status=1).err
    assert copies(tmp_path) == ["1", "2"]


def test_a_profile_of_the_staged_job_does_not_undo_the_staging(data, stage, tmp_path):
    stage("8%")
    staged = [*(tmp_path / "fast").rglob("*.bin"), *data[3:]]
    write_profile(tmp_path / "logs", [Call("pread", str(path), 0, 1, 1000) for path in staged])
    assert "taken with staging" in stage("8%", status=1).err
    assert copies(tmp_path) == ["0", "1", "2"]


def test_the_tier_s_other_files_do_not_make_a_profile_a_staged_one(data, stage, tmp_path):
    calls = [Call("pread", str(path), 0, 1, 1000) for path in (data[0], tmp_path / "fast/9.bin")]
    write_profile(tmp_path / "logs", calls)
    stage("100%")
    assert copies(tmp_path) == ["0"]


def test_from_may_name_the_data_through_a_link(data, stage, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "data")
    stage("2%", "--from", tmp_path / "link")
    staged = tf_darshan.prefer_staged(tmp_path / "fast")
    for path in (data[0], str(data[0]).replace("/data/", "/link/")):
        assert staged(path).startswith(f"{tmp_path}/fast/")


def test_a_link_s_name_does_not_become_another_path_s_label(data, stage, tmp_path):
    (tmp_path / "positive").symlink_to(data[0].parent)
    stage("100%", "--from", tmp_path / "positive")
    staged = tf_darshan.prefer_staged(tmp_path / "fast")
    assert staged(tmp_path / "positive" / data[0].name).startswith(f"{tmp_path}/fast/")
    assert staged(data[0]).split("/")[-2] == "class 0"


def test_a_name_that_is_not_utf_8(stage, report, tmp_path):
    path = tmp_path / os.fsdecode(b"0\xff.bin")
    path.write_bytes(bytes(1000))
    write_profile(tmp_path / "logs", [Call("pread", f"{tmp_path}/0\\xff.bin", 0, 1, 1000)])
    assert report(tmp_path / "logs", "--under", path)[0]["bytes_read"] == 1000
    stage("100%")
    assert tf_darshan.prefer_staged(tmp_path / "fast")(path).startswith(f"{tmp_path}/fast/")
