"""Times contenders in turn, and prints what was measured."""

import json
import math
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from tools import ROOT

RESULTS = ROOT / "build" / "bench"


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float  # Of this process, all threads.


def timed(work: Callable[[], object]) -> Timing:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return Timing(time.perf_counter() - wall, time.process_time() - cpu)


def in_turn(contenders: Mapping[str, Callable[[], object]], runs: int = 5) -> dict[str, Timing]:
    """Each contender's median. They take turns, so that a busy spell slows all of them."""
    rounds = [{name: timed(work) for name, work in contenders.items()} for _ in range(runs)]
    return {
        name: Timing(
            statistics.median(each[name].seconds for each in rounds),
            statistics.median(each[name].cpu_seconds for each in rounds),
        )
        for name in contenders
    }


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else str(value)


def report(name: str, title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints a Markdown table, and keeps its values in build/bench/NAME.json."""
    lines = [header, ["---"] * len(header), *([cell(value) for value in row] for row in rows)]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
    RESULTS.mkdir(parents=True, exist_ok=True)
    saved = {"title": title, "header": header, "rows": rows}
    (RESULTS / f"{name}.json").write_text(json.dumps(saved, indent=1, default=float))


def target(
    claim: str, measured: float, *, at_least: float = -math.inf, at_most: float | None = None
) -> None:
    """Prints whether a measured figure meets its target."""
    met = measured >= at_least and (at_most is None or measured <= at_most)
    bound = f"at least {cell(at_least)}" if at_most is None else f"at most {cell(at_most)}"
    print(f"{'met' if met else 'MISSED'}: {claim}: {cell(measured)} (target: {bound})", flush=True)
