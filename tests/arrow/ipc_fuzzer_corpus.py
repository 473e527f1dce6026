"""Seeds for ipc_fuzzer: each type, with and without nulls, in each container."""

import shutil
import tempfile

import numpy as np
import pyarrow as pa

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import ipc_bytes
from tests.arrow.test_types import CASES, NULLS, variable_tensors


def write(folder):
    tables = [pa.table({"x": case[0]}) for case in [*CASES.values(), *NULLS.values()]]
    tables.append(variable_tensors([np.ones((2, 3)), np.ones((1, 2))], permutation=[1, 0]))
    union = pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array(["a"])])
    tables.append(pa.table({"skipped": union, "x": [1]}))
    for i, table in enumerate(tables):
        codec = ("lz4", "zstd")[i % 2]
        (folder / f"{i}.stream").write_bytes(ipc_bytes(table, rows=3))
        (folder / f"{i}.file").write_bytes(ipc_bytes(table, new=pa.ipc.new_file, compression=codec))
    with tempfile.TemporaryDirectory() as scratch:
        (shard,) = arrow_ops.write_dataset(tables[0], scratch, rows_per_batch=3)
        shutil.copy(shard, folder / "shard")
