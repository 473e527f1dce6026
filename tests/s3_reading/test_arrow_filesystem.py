import io
import pickle
import time

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from pyarrow import feather, fs
from pyarrow.parquet import encryption

import tf_s3e_filesystem as s3e
from tf_s3e_filesystem import _parquet_forecast
from tf_s3e_filesystem._parquet_forecast import ParquetForecast

COLUMNS = ["c1", "c5", "c8"]
GROUPS = 8
ROWS = 10_000
TABLE = pa.table({f"c{i}": np.random.default_rng(i).random(GROUPS * ROWS) for i in range(10)})
CHUNK_BYTES = ROWS * 8


def parquet_bytes(table=TABLE, **options):
    sink = io.BytesIO()
    pq.write_table(table, sink, **{"row_group_size": ROWS, "use_dictionary": False, **options})
    return sink.getvalue()


@pytest.fixture
def path(put):
    return put(parquet_bytes(), "table.parquet")[0].removeprefix("s3://")


@pytest.mark.parametrize("pre_buffer", [True, False])
@pytest.mark.parametrize("whole_table", [True, False])
def test_columns_cost_little_more_than_their_bytes(path, link, pre_buffer, whole_table):
    options = {"filesystem": s3e.arrow_filesystem(), "pre_buffer": pre_buffer}
    if whole_table:
        table = pq.read_table(path, columns=COLUMNS, **options)
    else:
        table = pq.ParquetFile(path, **options).read(COLUMNS)
    assert table == TABLE.select(COLUMNS)
    assert link.bytes_down() <= 1.3 * len(COLUMNS) * GROUPS * CHUNK_BYTES


@pytest.mark.parametrize("key", ["table.parquet", "no-suffix"])
def test_later_row_groups_are_fetched_before_they_are_asked_for(put, link, key):
    url, _ = put(parquet_bytes(), key)
    file = pq.ParquetFile(s3e.arrow_filesystem().open_input_file(url))
    file.read_row_group(0, COLUMNS)
    deadline = time.monotonic() + 100
    while len(link.requests()) < len(COLUMNS) * (GROUPS - 2) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert len(link.requests()) >= len(COLUMNS) * (GROUPS - 2)
    for _ in range(2):
        assert pa.Table.from_batches(file.iter_batches(columns=COLUMNS)) == TABLE.select(COLUMNS)


def test_columns_are_foreseen_though_pyarrow_s_threads_come_in_any_order():
    metadata = pq.read_metadata(io.BytesIO(parquet_bytes()))

    def chunk(group, column):
        found = metadata.row_group(group).column(column)
        return found.data_page_offset, found.total_compressed_size

    forecast = ParquetForecast(metadata)
    forecast.observe(*chunk(0, 1))
    announced = forecast.observe(*chunk(2, 5))
    assert {chunk(group, 5) for group in range(GROUPS)} <= set(announced)


def test_a_rank_that_reads_every_other_row_group_does_not_extend_the_forecast(monkeypatch):
    monkeypatch.setattr(_parquet_forecast, "_FIRST_BYTES_A_COLUMN", 1)
    metadata = pq.read_metadata(io.BytesIO(parquet_bytes(row_group_size=len(TABLE) // 40)))
    chunks = [metadata.row_group(group).column(0) for group in range(40)]
    ranges = [(chunk.data_page_offset, chunk.total_compressed_size) for chunk in chunks]
    forecast = ParquetForecast(metadata)
    announced = {each for read in ranges[::2] for each in forecast.observe(*read) or ()}
    assert ranges[1] in announced
    assert announced.isdisjoint(ranges[7::2])


def test_a_rank_that_reads_every_eighth_row_group_is_no_scan(put, link):
    url, data = put(
        parquet_bytes(pa.table({"c": np.arange(8_000_000)}), row_group_size=2000), "t.pq"
    )
    file = pq.ParquetFile(s3e.arrow_filesystem().open_input_file(url))
    for group in range(0, 4000, 8):
        assert file.read_row_group(group)["c"][0].as_py() == 2000 * group
    assert link.bytes_down() < len(data) / 2


def test_one_row_group_from_the_middle_fetches_no_other(path, link):
    file = pq.ParquetFile(path, filesystem=s3e.arrow_filesystem())
    assert file.read_row_group(4, COLUMNS) == TABLE.select(COLUMNS).slice(4 * ROWS, ROWS)
    assert link.bytes_down() < (len(COLUMNS) + 1) * CHUNK_BYTES


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (TABLE.slice(0, 0), {}),
        (TABLE.slice(0, 2000), {"row_group_size": 10}),  # A footer of more than 64 KiB.
        (pa.table({"c1": [[{"a": "x", "b": 1}]] * 30_000}), {"use_dictionary": True}),
        (TABLE, {"write_page_index": True, "compression": "zstd"}),
    ],
    ids=["empty", "long footer", "nested", "page index"],
)
def test_other_shapes_of_parquet(put, table, options):
    url, _ = put(parquet_bytes(table, **options), "table.parquet")
    filesystem = s3e.arrow_filesystem()
    assert pq.read_table(url.removeprefix("s3://"), filesystem=filesystem) == table
    buffered = pq.ParquetFile(filesystem.open_input_file(url), buffer_size=30_000)
    assert buffered.read(["c1"]) == table.select(["c1"])


def test_clear_columns_beside_an_encrypted_one(put):
    class Kms(encryption.KmsClient):
        def wrap_key(self, key, master_key):
            return key.hex()

    config = encryption.EncryptionConfiguration(
        "footer", column_keys={"secret": ["c0", "c4", "c9"]}, plaintext_footer=True
    )
    properties = encryption.CryptoFactory(lambda _: Kms()).file_encryption_properties(
        encryption.KmsConnectionConfig(), config
    )
    url, _ = put(parquet_bytes(encryption_properties=properties), "table.parquet")
    file = pq.ParquetFile(s3e.arrow_filesystem().open_input_file(url))
    assert file.read(COLUMNS) == TABLE.select(COLUMNS)


@pytest.mark.parametrize("tail", [b"", b"PAR1", b"\xff\xff\xff\xffPAR1", b"\x10\0\0\0PAR1"])
def test_a_false_footer_is_only_bytes(put, tail):
    url, data = put(b"not parquet " * 100 + tail, "false.parquet")
    with s3e.arrow_filesystem().open_input_file(url) as file:
        assert file.read_at(20, len(data) - 20) == data[-20:]
        assert file.read_at(50, 3) == data[3:53]
        with pytest.raises((OSError, pa.ArrowInvalid)):
            pq.read_metadata(file)


@pytest.mark.parametrize("rows", [5, 30_000])
def test_a_file_that_changed_since_it_was_listed_is_read_as_it_is_now(put, path, rows):
    filesystem = s3e.arrow_filesystem()
    filesystem.get_file_info(path)
    put(parquet_bytes(TABLE.slice(0, rows)), "table.parquet")
    assert pq.ParquetFile(path, filesystem=filesystem).read() == TABLE.slice(0, rows)


def test_a_partitioned_dataset_and_a_feather_file_make_a_round_trip(bucket):
    filesystem = pickle.loads(pickle.dumps(s3e.arrow_filesystem()))
    assert filesystem == s3e.arrow_filesystem()
    table = pa.table({"id": range(300), "part": ["a", "b", "c"] * 100})
    pq.write_to_dataset(table, f"{bucket}/data", ["part"], filesystem=filesystem)
    dataset = ds.dataset(f"{bucket}/data", filesystem=filesystem, partitioning="hive")
    assert dataset.to_table().sort_by("id") == table

    with filesystem.open_output_stream(f"{bucket}/t.feather") as sink:
        feather.write_feather(TABLE, sink)
    assert feather.read_table(filesystem.open_input_file(f"{bucket}/t.feather")) == TABLE


def test_file_operations(put, bucket):
    filesystem = s3e.arrow_filesystem()
    put(b"abc", "top/a")
    filesystem.create_dir(f"{bucket}/top/empty", recursive=False)
    with pytest.raises(FileNotFoundError):
        filesystem.create_dir(f"{bucket}/no/parent", recursive=False)
    filesystem.copy_file(f"{bucket}/top/a", f"{bucket}/top/sub/b")
    filesystem.move(f"{bucket}/top/a", f"{bucket}/top/c")
    with filesystem.open_append_stream(f"{bucket}/top/c") as sink:
        sink.write(b"d")
    assert filesystem.open_input_stream(f"{bucket}/top/c").read() == b"abcd"

    def listing(folder, **options):
        found = filesystem.get_file_info(fs.FileSelector(f"{bucket}/{folder}", **options))
        return {info.path.removeprefix(f"{bucket}/"): info.size for info in found}

    assert listing("top", recursive=True) == {
        "top/c": 4,
        "top/empty": None,
        "top/sub": None,
        "top/sub/b": 3,
    }
    assert filesystem.get_file_info(f"{bucket}/top/a").type == fs.FileType.NotFound
    assert listing("absent", allow_not_found=True) == {}
    with pytest.raises(FileNotFoundError):
        listing("absent")

    filesystem.delete_file(f"{bucket}/top/c")
    filesystem.delete_dir(f"{bucket}/top/sub")
    assert listing("top") == {"top/empty": None}
    filesystem.delete_dir_contents(f"{bucket}/top")
    filesystem.delete_dir_contents(f"{bucket}/absent", missing_dir_ok=True)
    assert listing("top") == {}


def test_it_works_without_tensorflow_and_exits_cleanly(path, run_python):
    result = run_python(
        """
        import sys
        sys.modules["tensorflow"] = None
        import pyarrow.parquet as pq
        import tf_s3e_filesystem as s3e

        print(pq.read_table(sys.argv[1], filesystem=s3e.arrow_filesystem()).num_rows)
        """,
        path,
    )
    assert int(result.stdout) == TABLE.num_rows
