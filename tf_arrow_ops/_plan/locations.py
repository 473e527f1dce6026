"""Writes the attribute that native/dataset/plan.h reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tf_arrow_ops._sources.planning import FilePlan
from tf_ingest._values import encode

READ_MODES = ("auto", "mmap", "pread")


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
    numbers = np.repeat(np.arange(len(plans)), [len(plan.rows) for plan in plans])
    batches = np.column_stack([numbers, np.concatenate([plan.blocks for plan in plans])])
    has_rows = np.concatenate([plan.rows for plan in plans]) > 0
    attribute = {
        "version": 2,
        "read_mode": READ_MODES.index(read_mode),
        "schemas": schemas,
        "partitions": list(partitions),
        "files": files,
        "batches": batches[has_rows].astype("<i8").tobytes(),
        "requests": [
            request
            for plan in plans
            for request, rows in zip(plan.batch_requests, plan.rows, strict=False)
            if rows
        ],
    }
    return encode(attribute)
