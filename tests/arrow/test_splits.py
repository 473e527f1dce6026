"""`split`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import ids_of

ROWS = 2000
TRAIN, HELD_OUT = (0, 0.8), (0.8, 1)


@pytest.fixture(params=["shards", "one row group", "small files", "memory"])
def source(request, tmp_path):
    table = pa.table({"id": np.arange(ROWS)})
    if request.param == "shards":
        arrow_ops.write_dataset(table, tmp_path, rows_per_batch=70, shard_bytes=4000)
    elif request.param == "one row group":
        pq.write_table(table, tmp_path / "all.parquet")
    elif request.param == "small files":
        for day in range(100):
            (tmp_path / f"day={day}").mkdir()
            pq.write_table(table.slice(20 * day, 20), tmp_path / f"day={day}/part-0.parquet")
    return table if request.param == "memory" else tmp_path


def test_the_parts_are_disjoint_whole_even_and_fixed(source):
    train = arrow_ops.dataset(source, split=TRAIN, batch_size=64, shuffle=True)
    rows = ids_of(train)
    held_out = ids_of(arrow_ops.dataset(source, split=HELD_OUT))
    assert sorted(rows + held_out) == list(range(ROWS))
    assert len(train) == -(-len(rows) // 64)
    assert abs(len(held_out) - 0.2 * ROWS) <= 0.01 * ROWS
    assert set(np.bincount(np.array(held_out) // 100)) <= set(range(15, 26))
    assert set(np.bincount(np.array(held_out) % 5)) <= set(range(55, 106))
    options = {"split": HELD_OUT, "batch_size": 7, "shuffle": True, "seed": 5}
    shares = [ids_of(arrow_ops.dataset(source, shard=(i, 2), **options)) for i in range(2)]
    assert sorted(shares[0] + shares[1]) == sorted(held_out)


def test_new_data_moves_no_old_row(tmp_path):
    def held_out():
        return {row for row in ids_of(arrow_ops.dataset(tmp_path, split=HELD_OUT)) if row < 500}

    pq.write_table(pa.table({"id": range(500)}), tmp_path / "m.parquet")
    before = held_out()
    pq.write_table(pa.table({"id": range(500, 777)}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"id": [*range(500), 999]}), tmp_path / "m.parquet", row_group_size=33)
    assert held_out() == before


def test_a_filter_moves_no_row(source):
    held_out = ids_of(arrow_ops.dataset(source, split=HELD_OUT))
    filtered = arrow_ops.dataset(source, split=HELD_OUT, filter=pc.field("id") >= 333)
    assert ids_of(filtered) == [row for row in held_out if row >= 333]


def test_the_rule_never_changes():
    held_out = ids_of(arrow_ops.dataset({"id": range(28)}, split=HELD_OUT))
    assert held_out == [1, 12, 15, 20, 21, 27]


def test_tiny_files_of_one_name_are_refused(tmp_path):
    for user in range(10):
        (tmp_path / f"u{user}").mkdir()
        pq.write_table(pa.table({"id": [user]}), tmp_path / f"u{user}/data.parquet")
    assert ids_of(arrow_ops.dataset(tmp_path)) == list(range(10))
    with pytest.raises(ValueError, match=r"10 files of a few rows .* data\.parquet"):
        arrow_ops.dataset(tmp_path, split=HELD_OUT)
