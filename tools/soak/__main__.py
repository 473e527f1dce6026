"""Trains from S3 under faults, outages, appends by a second process, captures and a kill.

It fails unless every epoch has each of its rows once, every byte is right, and nothing leaks.
"""

import argparse
import collections
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import psutil

import tf_arrow_ops as arrow_ops
from tools import ROOT
from tools.link import REFERENCE, Fault, Link
from tools.servers import Minio, isolate_environment
from tools.soak.writer import SHARDS

FAULTS = [
    Fault("status", times=None, probability=0.02, seed=1),
    Fault("status", times=None, probability=0.01, seed=2, status=500, code="InternalError"),
    Fault("reset", times=None, probability=0.01, seed=3),
    Fault("lose", method="PUT", times=None, probability=0.02, seed=4),
    Fault("cut", method="GET", times=None, probability=0.03, seed=5, after_bytes=100_000),
    Fault("stall", method="GET", times=None, probability=0.002, seed=6, seconds=20),
]
OUTAGE_SECONDS, SECONDS_BETWEEN_OUTAGES = 15, 100
KILLED_AT_STEP = 90  # In the second epoch, some steps after a backup.


class Usage(NamedTuple):
    memory_mib: float
    descriptors: float
    threads: float


# How far the last third's median may stand above the middle third's. Pools of connections and the
# allocator's arenas move by this much from one epoch to the next.
ALLOWED_GROWTH = Usage(memory_mib=48, descriptors=16, threads=2)


class Ledger:
    """Checks the steps that the trainer reports."""

    def __init__(self) -> None:
        self.rounds: list[dict[str, int]] = []
        self.repeated = 0
        self._steps: dict[int, list[int]] = {}

    def add_step(self, step: int, rows: list[int]) -> None:
        self.repeated += step in self._steps
        if self._steps.setdefault(step, rows) != rows:
            sys.exit(f"Step {step} had other rows after the resume")

    def end_round(self, plan: dict[str, int]) -> None:
        rows, size = [row for step in self._steps.values() for row in step], plan["of"]
        epochs = [sorted(rows[start : start + size]) for start in range(0, len(rows), size)]
        if epochs != [list(range(size))] * plan["epochs"]:
            sys.exit("An epoch lost or repeated rows")
        self.rounds.append(plan)
        self._steps = {}


@contextlib.contextmanager
def _process(module: str, *arguments: str) -> Iterator[Any]:
    command = [sys.executable, "-m", f"tools.soak.{module}", *arguments]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def _events(scratch: str) -> Iterator[tuple[dict[str, Any], psutil.Process]]:
    """What the trainer says, before it is killed and after."""
    for last_step in (KILLED_AT_STEP, None):
        with _process("trainer", scratch) as trainer:
            for event in map(json.loads, trainer.stdout):
                yield event, psutil.Process(trainer.pid)
                if event.get("step", 0) == last_step:
                    break
            else:
                sys.exit("The trainer failed")


def _cause_outages(link: Link, ended: threading.Event) -> None:
    while True:
        link.clear_faults()
        link.inject(*FAULTS)
        if ended.wait(SECONDS_BETWEEN_OUTAGES):
            return
        link.inject(Fault("status", times=None))
        ended.wait(OUTAGE_SECONDS)


def _train(scratch: str, deadline: float) -> list[Usage]:
    ledger, samples, plan = Ledger(), [], {}
    for event, process in _events(scratch):
        if "step" in event:
            ledger.add_step(event["step"], event["rows"])
        elif "epochs" in event:
            plan = event
        else:
            ledger.end_round(plan)
            memory = process.memory_info().rss >> 20
            samples.append(Usage(memory, process.num_fds(), process.num_threads()))
            print(f"round {len(samples)}: {plan['of']} rows, {samples[-1]}", flush=True)
            if time.monotonic() > deadline:
                break
    first, last = ledger.rounds[0]["of"], ledger.rounds[-1]["of"]
    print(f"{sum(each['epochs'] for each in ledger.rounds)} epochs, of {first} to {last} rows")
    print(f"{event['bytes_read'] / 1e9:.1f} GB read; {ledger.repeated} steps redone after the kill")
    if not 0 < ledger.repeated < KILLED_AT_STEP or first == last:
        sys.exit("The run saw no resume from a backup, or no append")
    return samples


def _judge(samples: list[Usage]) -> None:
    third = len(samples) // 3
    if not third:
        sys.exit("Too few rounds to judge; give it more --minutes")
    leaks = []
    for index, name in enumerate(Usage._fields):
        middle, last = (
            statistics.median(sample[index] for sample in part)
            for part in (samples[third:-third], samples[-third:])
        )
        print(f"{name}: {middle:.0f} in the middle third, {last:.0f} in the last")
        if last - middle > ALLOWED_GROWTH[index]:
            leaks.append(name)
    if leaks:
        sys.exit(f"Leaked: {', '.join(leaks)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=15)
    deadline = time.monotonic() + 60 * parser.parse_args().minutes
    isolate_environment()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    with (
        Minio() as minio,
        Link(minio.endpoint, REFERENCE) as link,
        tempfile.TemporaryDirectory() as scratch,
    ):
        minio.client().create_bucket(Bucket="soak")
        os.environ.update(minio.environ(link.endpoint))
        ended = threading.Event()
        threading.Thread(target=_cause_outages, args=(link, ended), daemon=True).start()
        with _process("writer") as writer:
            writer.stdout.readline()
            samples = _train(scratch, deadline)
            ended.set()
            totals = writer.communicate()[0].split()
        if writer.returncode or arrow_ops.info(SHARDS).rows != int(totals[-1]):
            sys.exit("An append failed, or its rows were lost or doubled")
        faults = collections.Counter(each.fault for each in link.requests() if each.fault)
    print(f"{len(totals)} appends and {faults.total()} faults")
    if unmet := {fault.action for fault in FAULTS}.difference(faults):
        sys.exit(f"No request met the fault {unmet.pop()}; give it more --minutes")
    _judge(samples)


if __name__ == "__main__":
    main()
