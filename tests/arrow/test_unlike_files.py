"""Each file of a mixed folder keeps its own rows, with a manifest and without."""

import itertools
import shutil

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import rows_of, write_ipc
from tf_arrow_ops._cli.main import main

WRITERS = {
    "feather1": lambda table, path, _: feather.write_feather(table, path, version=1),
    "feather2": lambda table, path, rows: feather.write_feather(table, path, chunksize=rows),
    "file": lambda table, path, rows: write_ipc(path, table, rows=rows),
    "parquet": lambda table, path, rows: pq.write_table(table, path, row_group_size=rows),
    "shard": lambda table, path, rows: shutil.copy(
        *arrow_ops.write_dataset(table, path.with_name("_written"), rows_per_batch=rows), path
    ),
    "shards": lambda table, path, rows: arrow_ops.write_dataset(
        table, path, rows_per_batch=rows, shard_bytes=1
    ),
    "stream": lambda table, path, rows: write_ipc(path, table, new=pa.ipc.new_stream, rows=rows),
}


def write_files(folder):
    """Two days have one schema, and two another. Returns all rows."""
    rows = []
    for day, kind in itertools.product(range(4), WRITERS):
        ids = range(len(rows), len(rows) + 3 + 2 * day)
        table = pa.table({"id": ids, "word": [b"w%d" % i for i in ids]})
        rows += [{**row, "day": day} for row in table.to_pylist()]
        if day > 1:
            table = pa.table([table[1].dictionary_encode(), table[0].cast("int32")], ["word", "id"])
        (folder / f"day={day}").mkdir(parents=True, exist_ok=True)
        WRITERS[kind](table, folder / f"day={day}" / kind, 2 + day)
    return pa.Table.from_pylist(rows)


def check(folder, table, packed, capsys):
    """Returns what pyarrow cannot tell: the rows of a split, and the order of a shuffle."""

    def rows(**options):
        return rows_of(arrow_ops.dataset(folder, batch_size=64, **options))

    assert rows() == table.to_pydict()
    assert rows(columns="id", types={"id": "float32"}) == table.select(["id"]).to_pydict()
    wanted = (pc.field("id") > 30) & (pc.field("day") != 2)
    assert rows(filter=wanted) == table.filter(wanted).to_pydict()
    first, rest = (rows(split=split)["id"] for split in ((0, 0.5), (0.5, 1)))
    shuffled = rows(shuffle=True, seed=1)["id"]
    assert sorted(first + rest) == sorted(shuffled) == table[0].to_pylist()

    stored = [path for path in folder.rglob("*") if path.is_file() and path.parent.name[0] != "_"]
    about = arrow_ops.info(folder)
    assert about.rows == len(table)
    assert sorted(about.files) == sorted(map(str, stored))
    assert about.bytes == sum(path.stat().st_size for path in stored)
    assert main(["verify", str(folder)]) == 0
    capsys.readouterr()
    assert main(["head", str(folder), "-n", "999"]) == 0
    shown = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert shown == [list(map(repr, row.values())) for row in table.to_pylist()]
    (shard,) = arrow_ops.pack(folder, packed, overwrite=True)
    assert pa.ipc.open_file(shard).read_all().to_pydict() == table.to_pydict()
    return first, shuffled


@pytest.mark.filterwarnings("ignore:Feather V1")
def test_a_manifest_changes_no_row(tmp_path, capsys):
    folder, packed = tmp_path / "data", tmp_path / "packed"
    table = write_files(folder)
    before = check(folder, table, packed, capsys)
    assert main(["index", str(folder)]) == 0
    assert check(folder, table, packed, capsys) == before
    shutil.rmtree(folder / "_manifest")  # So that the append has to describe the files.
    more = pa.table({"id": [998, 999], "word": [b"x", b"y"], "day": [1, 7]})
    arrow_ops.write_dataset(more, folder, append=True)
    check(folder, pa.concat_tables([table, more]), packed, capsys)
