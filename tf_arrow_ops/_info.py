"""`info`: what a dataset holds, from its manifest or its files' footers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from tf_arrow_ops._format.classes import classes_of
from tf_arrow_ops._plan import repacking
from tf_arrow_ops._sources.parts import open_parts
from tf_arrow_ops._sources.planning import plan_parts
from tf_arrow_ops._sources.schemas import common_schema


@dataclass(frozen=True)
class Info:
    """What `info` tells of a dataset.

    Attributes:
      rows: in all.
      bytes: of the files, as they are stored.
      files: their paths, in the order of their rows. Empty for a table in memory.
      schema: the columns that `dataset` reads, widened over the files, with partition columns.
      classes: the name of each label's number, as `pack` stores them; or None.
      advice: how to store the data for a better shuffle; None if that would not help.
    """

    rows: int
    bytes: int
    files: list[str]
    schema: pa.Schema
    classes: list[str] | None
    advice: str | None


def info(source: Any, *, types: Any = None) -> Info:
    """Describes a dataset without reading its rows. Local files and S3 need no TensorFlow.

        steps = info("s3://my-bucket/shards").rows // batch_size

    Args:
      source: as for `dataset`.
      types: as for `dataset`, which files need whose columns have no type in common.

    Raises:
      OSError: for a file that is missing, unreadable or damaged.
      ValueError: for files that do not make one dataset.
    """
    parts = open_parts(source, types=types)
    schema = common_schema(parts, None)
    plans = plan_parts(parts, schema, shuffled=False)
    stored = [plan.version for plan in plans if plan.version.size >= 0]
    whole = [plan.compressed or bool(plan.request) for plan in plans]
    return Info(
        rows=sum(int(plan.rows.sum()) for plan in plans),
        bytes=sum(version.size for version in stored),
        files=[version.path for version in stored],
        schema=schema,
        classes=classes_of(schema),
        advice=repacking.advice(
            np.concatenate([plan.sizes for plan in plans]),
            ~np.repeat(whole, [len(plan.sizes) for plan in plans]),
        ),
    )
