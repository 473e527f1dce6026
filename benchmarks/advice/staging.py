"""Stages 8% of a data set shaped like the paper's malware set, with the link as the slow tier."""

import re

import tensorflow as tf

import tf_darshan
import tf_ingest_storage as storage
from benchmarks.advice.testbed import MIB, capture, command, open_testbed, read_files
from benchmarks.results import in_turn, report, target
from examples.studies.malware import malware_sizes
from tf_darshan._staging.tier import Tier

_FILES = 60
_BUDGET = 0.08


def run(runs: int) -> None:
    sizes = malware_sizes(_FILES)
    with open_testbed() as bed:
        paths = bed.objects(sizes)
        log_dir, ours, largest = bed.new_folder(), bed.new_folder(), bed.new_folder()
        read_files(paths[-2:], 1)()
        capture(read_files(paths[: _FILES // 3], 1), log_dir)
        folder = paths[0].rpartition("/")[0]
        said = command("stage", log_dir, "--to", ours, "--budget", "8%", "--from", folder)
        predicted = float(re.findall(r"gain: ([\d.]+)%", said)[0]) / 100
        _stage_largest(Tier(largest), paths, int(_BUDGET * sum(sizes)))

        source = tf.data.Dataset.from_tensor_slices(paths)
        tiers = {"`tf-darshan stage`": ours, "The largest files": largest}
        jobs = {"Nothing": read_files(source, 1)} | {
            name: read_files(source.map(tf_darshan.prefer_staged(tier)), 1)
            for name, tier in tiers.items()
        }
        seconds = {name: timing.seconds for name, timing in in_turn(jobs, runs).items()}
        staged = {name: list(Tier(tier).listed().values()) for name, tier in tiers.items()}
        staged["Nothing"] = []
    gains = {name: seconds["Nothing"] / taken - 1 for name, taken in seconds.items()}
    rows = [
        [
            name,
            len(staged[name]),
            f"{sum(entry.size for entry in staged[name]) / sum(sizes):.1%}",
            sum(sizes) / seconds[name] / 1e6,
            f"{gains[name]:.1%}",
        ]
        for name in jobs
    ]
    title = f"Staging: {_FILES} files, {sum(sizes) / MIB:.0f} MiB; the capture saw a third"
    report("advice-staging", title, ["Staged", "Files", "Bytes", "MB/s", "Gain"], rows)
    gain = gains["`tf-darshan stage`"]
    target("gain from 8% of the bytes, %", 100 * gain, at_least=19)
    target(
        "points more than the largest files give",
        100 * (gain - gains["The largest files"]),
        at_least=0,
    )
    target(f"error of the predicted {predicted:.1%}", abs(predicted / gain - 1), at_most=0.25)


def _stage_largest(tier: Tier, paths: list[str], budget: int) -> None:
    chosen = []
    for entry in sorted(storage.stat_many(paths).values(), key=lambda entry: -entry.size):
        if entry.size <= budget:
            chosen.append(entry)
            budget -= entry.size
    tier.copy(chosen, lambda _: None)
