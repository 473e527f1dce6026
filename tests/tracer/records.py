"""Views of a record that are easy to compare."""

import os


def names(record, root):
    return [
        os.path.relpath(path, root) if path.startswith("/") else path
        for path in record.files["path"].to_pylist()
    ]


def by_file(record, layer, root):
    """A layer's rows, by each file's path from `root`."""
    paths = names(record, root)
    return {paths[row["file"]]: row for row in getattr(record, layer).to_pylist()}


def calls(record):
    return {row["name"]: row for row in record.calls.to_pylist()}


def total(table, column):
    return sum(table[column].to_pylist())


def counts(rows):
    """Without times and other columns that differ between two runs of the same calls."""
    varying = ("file", "from_darshan")
    return {
        path: {
            k: v
            for k, v in row.items()
            if not k.endswith(("_ns", "_size", "mem_not_aligned")) and k not in varying
        }
        for path, row in rows.items()
    }
