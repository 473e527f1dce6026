"""A log folder on S3 that starts empty, and gains profiles and jobs as we watch."""

import uuid

import pytest
from playwright.sync_api import expect
from tensorboard.summary import Writer

from tests.panels import job
from tests.panels.view import visit
from tools.dashboard import TensorBoard


def from_a_newer_release(path):
    profile, host = path.read_bytes(), path.name.removesuffix(".xplane.pb").encode()
    start_of_record = b"\x08\x01\x12" + bytes([len(host)]) + host
    assert profile.count(start_of_record) == 1
    return profile.replace(start_of_record, b"\x08\x63" + start_of_record[2:])


@pytest.fixture(scope="module")
def bucket(minio, tmp_path_factory):
    name, folder = f"logs-{uuid.uuid4().hex[:12]}", tmp_path_factory.mktemp("scalars")
    minio.client().create_bucket(Bucket=name)
    writer = Writer(str(folder))
    writer.add_scalar("loss", 0.25, step=7)
    writer.close()
    (events,) = folder.glob("events.*")
    minio.client().upload_file(str(events), name, f"logs/train/{events.name}")
    return name


@pytest.fixture(scope="module")
def board(minio, bucket):
    flags = (f"--logdir=s3://{bucket}/logs", "--reload_task=blocking", "--reload_interval=0")
    with TensorBoard(*flags, env=minio.environ()) as running:
        yield running
        assert "Traceback" not in running.log()


@pytest.fixture
def tab(browser, board, minio, bucket):
    with visit(browser, f"{board.url}#io") as view:
        expect(view.root.locator("h1")).to_have_text("No I/O profile was found")
        yield view
    for key in keys(minio, bucket):
        if "/plugins/" in key:
            minio.client().delete_object(Bucket=bucket, Key=key)


def keys(minio, bucket):
    listed = minio.client().list_objects_v2(Bucket=bucket, Prefix="logs/")
    return [each["Key"] for each in listed["Contents"]]


def test_scalars_and_captures_that_appear(tab, board, recorded, minio, bucket):
    def profiles(run):
        return sorted((recorded / "logs" / run).rglob("*.xplane.pb"))

    def add(capture, content):
        key = f"logs/train/plugins/profile/{capture}/host.xplane.pb"
        minio.client().put_object(Bucket=bucket, Key=key, Body=content)

    (plain,), (first, second) = profiles(job.PLAIN), profiles(job.TRAIN)
    scalars = tab.page.request.get(f"{board.url}data/plugin/scalars/scalars?run=train&tag=loss")
    assert [point[1:] for point in scalars.json()] == [[7, 0.25]]
    expect(tab.root.locator("main")).to_contain_text("tf_darshan.Callback(")

    add(0, plain.read_bytes())
    tab.press_reload()
    expect(tab.root.locator("main")).to_contain_text("1 profile recorded without tf_darshan")

    add(1, first.read_bytes())
    add(2, second.read_bytes()[:-100])
    add(3, from_a_newer_release(second))
    tab.press_reload()
    expect(tab.figure("Files")).to_have_text("40")
    expect(tab.menu("Run")).to_have_value("train")
    expect(tab.root.get_by_role("alert")).to_contain_text(["damaged", "upgrade tf-ingest"])

    search = tab.root.get_by_role("searchbox")
    search.fill("07.bin")
    add(2, second.read_bytes())
    tab.press_reload()
    expect(tab.menu("Capture").locator("option")).to_have_count(2)
    expect(tab.root.get_by_role("alert")).to_have_count(1)
    expect(tab.card("Across captures")).to_be_visible()
    expect(tab.figure("Files")).to_have_text("40")
    expect(search).to_have_value("07.bin")


@pytest.mark.usefixtures("recorded")
def test_a_fit_whose_ranks_are_on_separate_hosts(tab, minio, bucket, job_bucket, on_host):
    if not on_host:
        pytest.skip("this kernel gives a process no host name of its own")
    for key in keys(minio, job_bucket):
        minio.client().copy_object(Bucket=bucket, Key=key, CopySource=f"{job_bucket}/{key}")
    tab.press_reload()
    expect(tab.chosen("Capture")).to_have_text("Whole job")
    expect(tab.figure("Bytes read")).to_have_text("781 KiB")
    read = {name: cells[1] for name, cells in tab.rows("Ranks").items()}
    assert read == {"rank 0 on node-a": "195 KiB", "rank 1 on node-b": "586 KiB"}

    tab.button("rank 1 on node-b").click()
    expect(tab.detail("Duration")).to_have_text(f"{job.RANK_FILES[1]} steps")
    tab.button("#1 at").click()
    expect(tab.card("Bandwidth over time").locator("svg")).to_contain_text("step 3")
    expect(tab.chosen("Rank")).to_have_text("rank 1 on node-b")
    tab.choose("Rank", label="All 2 ranks")
    assert tab.rows("Ranks").keys() == read.keys()
