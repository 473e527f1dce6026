"""`./dev bench arrow [WORKLOAD ...] [--scale S] [--runs N]`."""

import tempfile
from pathlib import Path

from benchmarks.workloads import prepare

WORKLOADS = (
    "images",
    "floats",
    "tokens",
    "sequences",
    "link",
    "shuffled-link",
    "growth",
    "schedule",
)


def main() -> None:
    options = prepare("arrow", WORKLOADS)

    # These import TensorFlow.
    from benchmarks.arrow import decoding, growth, link, schedule, sequences, shuffled_link

    workloads = {
        "images": decoding.images,
        "floats": decoding.floats,
        "tokens": decoding.tokens,
        "sequences": sequences.run,
        "link": link.run,
        "shuffled-link": shuffled_link.run,
        "growth": growth.run,
        "schedule": schedule.run,
    }
    for name in options.workloads or WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            workloads[name](Path(folder), options.scale, options.runs)


if __name__ == "__main__":
    main()
