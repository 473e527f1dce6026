"""Seeds for plan_fuzzer: the attributes of Arrow and Parquet files, and those that 0.1.0 stored."""

import struct
from pathlib import Path

import tensorflow as tf

import tf_arrow_ops as arrow_ops

FIXTURES = Path(__file__).parent / "fixtures"


def write(folder):
    old = FIXTURES / "graphs-0.1.0"
    graphs = [path.read_bytes() for path in sorted(old.glob("*.graph"))]
    for source in (FIXTURES / "shard-v2.arrow", old / "sales"):
        graphs.append(arrow_ops.dataset(source)._as_serialized_graph().numpy())
    functions = [f for g in graphs for f in tf.compat.v1.GraphDef.FromString(g).library.function]
    nodes = [node for each in functions for node in each.node_def if "plan" in node.attr]
    for number, node in enumerate(nodes):
        parts = (node.attr[name].s for name in ("columns", "plan"))
        (folder / str(number)).write_bytes(b"".join(struct.pack("<q", len(p)) + p for p in parts))
