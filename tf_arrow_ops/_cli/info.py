"""Shows a dataset's rows, bytes, files and classes, and the tensor that each column becomes."""

import argparse
import json

import pyarrow as pa

from tf_arrow_ops._cli.terminal import add_source, add_types, counted, print_table, types_of
from tf_arrow_ops._format.tensors import describe
from tf_arrow_ops._info import info
from tf_ingest._printable import printable
from tf_ingest._sizes import format_size

_CLASSES_SHOWN = 20


def add_arguments(command: argparse.ArgumentParser) -> None:
    add_source(command)
    add_types(command)
    command.add_argument(
        "--json", action="store_true", help="print JSON, with all paths and classes"
    )


def _tensor(field: pa.Field) -> str | None:
    try:
        return describe(field)
    except ValueError:
        return None


def run(options: argparse.Namespace) -> int:
    about = info(options.source, types=types_of(options))
    columns = [
        {"name": field.name, "type": str(field.type), "tensor": _tensor(field)}
        for field in about.schema
    ]
    if options.json:
        fields = {name: getattr(about, name) for name in ("rows", "bytes", "files", "classes")}
        print(json.dumps({**fields, "columns": columns, "advice": about.advice}, indent=2))
        return 0
    files = counted(len(about.files), "file")
    print(f"{counted(about.rows, 'row')}, {format_size(about.bytes)} in {files}\n")
    cells = [[cell or "none" for cell in column.values()] for column in columns]
    print_table([["Column", "Arrow type", "Tensor"], *cells])
    if about.classes:
        names = [f"{number} {name}" for number, name in enumerate(about.classes[:_CLASSES_SHOWN])]
        more = f", and {len(about.classes) - len(names):,} more" * (len(about.classes) > len(names))
        print(f"\nClasses: {printable(', '.join(names))}{more}")
    if about.advice:
        print(f"\n{about.advice}")
    return 0
