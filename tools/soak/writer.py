"""The soak's data, and the process that appends to it until its input closes."""

import select
import sys

import numpy as np
from numpy.typing import NDArray

import tf_arrow_ops as arrow_ops

SHARDS = "s3://soak/shards"
FIRST_ROWS = 4096
_ROWS_AN_APPEND = 24
_SECONDS_BETWEEN = 5


def images() -> NDArray[np.uint8]:
    """Row i holds image i % FIRST_ROWS."""
    return np.random.default_rng(0).integers(256, size=(FIRST_ROWS, 128, 128, 3), dtype=np.uint8)


def main() -> None:
    """Prints the number of rows after each commit."""
    pictures, rows = images(), np.arange(FIRST_ROWS)
    while True:
        table = {"image": pictures[rows % FIRST_ROWS], "row": rows}
        arrow_ops.write_dataset(table, SHARDS, shard_bytes="32MiB", append=True)
        print(rows[-1] + 1, flush=True)
        rows = rows[-1] + 1 + np.arange(_ROWS_AN_APPEND)
        if select.select([sys.stdin], [], [], _SECONDS_BETWEEN)[0]:
            return


if __name__ == "__main__":
    main()
