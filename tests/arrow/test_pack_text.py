"""`pack` on CSV as people save it, and on JSON Lines."""

import datetime
import gzip

import pyarrow as pa
import pytest

import tf_arrow_ops as arrow_ops
from tf_arrow_ops._cli.main import main
from tf_arrow_ops._pack import text_files

CLEAN = 'id,price,name\n1,2.5,"Café, Oslo"\n2,,b\n3,1200.25,c\n'
ROWS = {"id": [1, 2, 3], "price": [2.5, None, 1200.25], "name": ["Café, Oslo", "b", "c"]}
GERMAN = "id;price;name\n1;2,5;Café, Oslo\n2;;b\n3;1.200,25;c\n"
SAVED = {
    "clean": CLEAN,
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "an old Mac": CLEAN.replace("\n", "\r"),
    "semicolons": GERMAN,
    "Excel's hint": f"sep=;\n{GERMAN}",
    "tabs": GERMAN.replace(";", "\t").replace("2,5", "2.5").replace("1.200,25", "1200.25"),
    "spaced": GERMAN.replace(";", "; "),
    "a title": f"Sales of 2024\n\n{CLEAN}",
    "a title with a comma": f"Sales, by shop\n{CLEAN}",
    "a padded title": f"Sales;;\n;;\n{GERMAN}",
    "empty rows": "\n" + CLEAN.replace("\n2", "\n\n,,\n  \n2") + ",,\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "spaces and thousands": CLEAN.replace(",price,", ", price ,").replace("1200.25", '"1,200.25 "'),
}


@pytest.fixture
def packed(tmp_path):
    def pack(files, **options):
        for name, text in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(text.encode() if isinstance(text, str) else text)
        (shard,) = arrow_ops.pack(tmp_path / "in", tmp_path / "out", overwrite=True, **options)
        return pa.ipc.open_file(shard).read_all().to_pydict()

    return pack


@pytest.mark.parametrize("form", SAVED)
def test_a_csv_as_people_save_it(packed, form):
    assert packed({"sales.csv": SAVED[form]}) == ROWS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.encode("cp1252"), "not utf-8 text; .*--encoding"),
        (CLEAN.encode("utf-16"), "not utf-8 text; .*--encoding"),
        ("1,2.5\n2,3.5\n", "has no header"),
        ('a,b\n1,"x\n2,y\n', "never closed"),
        ('"a","b"\n"r1","x","y"\n"r2","z","w"\n', "the header may be"),
        ("# id,v\nx,1\ny,2\n", "the header may be"),
        ("a,a\n1,2\n", "names 'a' twice"),
        (CLEAN + "4,5\n", "Expected 3 columns, got 2: 4,5"),
        (CLEAN + "Total,1202.75,\n", "'id' holds numbers, but also 'Total'"),
        ("a;b\n1,234;x\n", "'a' holds '1,234', .*--decimal"),
        ('a,b\n"1,5",x\n', "'a' holds '1,5', .*--decimal"),
    ],
    ids=repr,
)
def test_a_csv_that_is_in_doubt_is_refused(packed, tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        packed({"sales.csv": text})
    assert not (tmp_path / "out").exists()


def test_options_settle_the_doubts(tmp_path):
    (tmp_path / "a.csv").write_bytes("a;b;c\n1,234;é;5\n".encode("cp1252"))
    flags = ["--encoding", "cp1252", "--decimal", ",", "--type", "c=string"]
    assert main(["pack", str(tmp_path / "a.csv"), str(tmp_path / "out"), *flags]) == 0
    table = pa.ipc.open_file(next(tmp_path.glob("out/*.arrow"))).read_all()
    assert table.to_pylist() == [{"a": 1.234, "b": "é", "c": "5"}]


def test_no_digit_of_a_csv_is_lost(packed):
    text = f"zip,hash,huge,mixed,land\n007,{2**64 - 1},{10**20},{2**53 + 1},NA\n7,1,1,0.5,NO\n"
    assert packed({"a.csv": text}) == {
        "zip": ["007", "7"],
        "hash": [2**64 - 1, 1],
        "huge": [str(10**20), "1"],
        "mixed": [str(2**53 + 1), "0.5"],
        "land": ["NA", "NO"],
    }


def test_columns_that_stay_text_or_are_empty(packed, capsys):
    assert packed({"a.csv": "day,none\n02/01/2024,\n"}) == {"day": ["02/01/2024"], "none": [None]}
    assert "Keeping 'day' as text, such as '02/01/2024': dates" in capsys.readouterr().err


def test_types_come_from_all_files_and_folders(packed):
    later = gzip.compress(b"on,x,new\n2024-01-02 12:00:00,0.5,TRUE\n")
    assert packed(
        {"day=1/a.csv.gz": gzip.compress(b"x,on\n1,2024-01-01\n"), "day=2/a.csv.gz": later}
    ) == {
        "x": [1, 0.5],
        "on": [datetime.datetime(2024, 1, 1), datetime.datetime(2024, 1, 2, 12)],
        "new": [None, True],
        "day": [1, 2],
    }


def test_a_csv_for_each_example_stays_whole(packed):
    rows = packed({"run/0.csv": CLEAN, "walk/0.csv": CLEAN}, shuffle=False)
    assert (rows["data"], rows["label"]) == ([CLEAN.encode()] * 2, [0, 1])


def test_json_lines_whose_types_show_late(packed, monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 1)
    lines = [
        '\ufeff{"x": 1, "tags": [], "at": "2024-01-01T00:00:00+02:00"}',
        "",
        '{"x": 0.5, "tags": ["a"], "at": "soon", "user": {"id": 7}}',
    ]
    assert packed({"a.jsonl": "\r\n".join(lines)}) == {
        "x": [1, 0.5],
        "tags": [[], ["a"]],
        "at": ["2024-01-01T00:00:00+02:00", "soon"],
        "user": [None, {"id": 7}],
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"x": 1}]', "one JSON array"),
        ('{"x": 1}\n{"x": "a"}', "changed from number to string"),
        ('{"x": 1}\n{"x": ', "a.jsonl, line 2, is not a JSON object"),
        ('{"x": NaN}', "line 1, .* JSON has no NaN"),
        (f'{{"x": [{2**64 - 1}]}}', "'x' holds 18446744073709551615, which would lose digits"),
    ],
)
def test_json_lines_that_are_refused(packed, text, cause):
    with pytest.raises(ValueError, match=cause):
        packed({"a.jsonl": text})
