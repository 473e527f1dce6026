"""Seeds for schedule_fuzzer: each way to shuffle, split and mix, and an attribute of 0.1.0."""

import struct

from tf_arrow_ops._plan import sampling
from tf_arrow_ops._plan.schedule import Weighted, write_schedule
from tf_arrow_ops._sources.parts import open_parts
from tf_arrow_ops._sources.planning import plan_parts
from tf_ingest._values import decode, encode

PLAIN = {
    **dict.fromkeys(["seed", "shard", "split", "weights"]),
    **dict.fromkeys(["drop_remainder", "shuffle", "equal_steps", "resumes"], False),
    **{"batch_size": 6, "shuffle_buffer": 20, "on_error": "raise", "start_step": 0},
}
CHANGES = [
    {},
    {"shuffle": True, "split": (0.2, 0.9)},
    {"shuffle": True, "seed": 1, "equal_steps": True},
    {"shuffle": True, "seed": 1, "equal_steps": True, "weights": [1, 1]},
]


def write(folder):
    parts = open_parts({"id": range(100)})
    plans = plan_parts(parts, parts[0].schema)
    wide = struct.pack("<10q", 500, 50_000_000, 0, 1, 0, 300, 30_000_000, 0, 1, 500)
    for number, change in enumerate(CHANGES):
        wanted = sampling.check(**{**PLAIN, **change})
        sources = [Weighted(parts, plans, weight) for weight in wanted.weights or [1.0]]
        record = decode(write_schedule(wanted, sources, parts[0].schema).attribute)
        (folder / f"narrow-{number}").write_bytes(encode(record))
        record["sources"][0]["batches"] = wide
        (folder / f"wide-{number}").write_bytes(encode(record))
    (folder / "unmarked").write_bytes(struct.pack("<11q", 4, 0, 0, 1, 1, 9, 2, 10, 80, 7, 56))
