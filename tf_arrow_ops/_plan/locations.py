"""Writes the attribute that native/dataset/plan.h reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tf_arrow_ops._sources.planning import FilePlan
from tf_ingest._values import encode

READ_MODES = ("auto", "mmap", "pread")


def _batches(plans: Sequence[FilePlan]) -> bytes:
    """The file's number and the block of each. There can be millions, so copies are few."""
    has_rows = np.concatenate([plan.rows for plan in plans]) > 0
    table = np.empty((len(has_rows), 4), "<i8")
    table[:, 0] = np.repeat(np.arange(len(plans)), [len(plan.rows) for plan in plans])
    np.concatenate([plan.blocks for plan in plans], out=table[:, 1:])
    return (table if has_rows.all() else table[has_rows]).tobytes()


def write_plan(plans: Sequence[FilePlan], read_mode: str) -> bytes:
    """Batches that have no rows are left out."""
    schema_numbers: dict[bytes, int] = {}
    partitions: dict[bytes, int] = {}
    schemas: list[dict[str, Any]] = []
    files = []
    for plan in plans:
        schema = schema_numbers.setdefault(plan.layout, len(schema_numbers))
        if schema == len(schemas):
            schemas.append(
                {"path": plan.version.path, "format": plan.format, "header": plan.header}
            )
        row = plan.constants
        files.append(
            {
                "version": plan.version,
                "schema": schema,
                "partition": partitions.setdefault(row, len(partitions)) if row else -1,
                "dictionaries": plan.dictionaries.tobytes(),
                "checksums": plan.checksums,
                "compressed": plan.compressed,
                "request": plan.request,
            }
        )
    attribute = {
        "version": 2,
        "read_mode": READ_MODES.index(read_mode),
        "schemas": schemas,
        "partitions": list(partitions),
        "files": files,
        "batches": _batches(plans),
        "requests": [
            request
            for plan in plans
            for request, rows in zip(plan.batch_requests, plan.rows, strict=False)
            if rows
        ],
    }
    return encode(attribute)
