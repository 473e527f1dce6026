"""Draws the plots of docs/performance.md from the last results of `./dev bench`."""

import json
import re
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.results import RESULTS, cell
from tools import ROOT


class Panel(NamedTuple):
    result: str
    title: str
    column: str
    ours: str  # A regular expression for the labels of our own rows.
    label_columns: int = 1


_FIGURES = {
    "training": [Panel("training", "From S3 into a Keras step", "Samples/s", "tf-ingest")],
    "s3": [
        Panel("s3_stream", "One object in order", "MB/s", "GFile|TFRecord"),
        Panel("s3_small", "1,000 objects of 100 KB", "MB/s", "read_file"),
        Panel("s3_parquet_read_table", "Parquet, 3 columns of 20", "MB/s", "arrow_filesystem"),
        Panel("s3_cache", "The disk cache", "MB/s", "epoch", 2),
        Panel("s3-writing", "Writing 1 GiB", "MB/s", "GFile"),
    ],
    "arrow": [
        Panel(f"arrow-{name}", title, "Rows per CPU second", "tf_arrow_ops")
        for name, title in {
            "images": "Images",
            "floats": "40 floats",
            "tokens-1024": "Tokens",
        }.items()
    ],
    "advice": [
        Panel("advice-staging", "Staging 8% of the bytes", "MB/s", "tf-darshan"),
        Panel("advice-report", "A profile of 5 million events", "Peak MB", "tf-darshan|load"),
    ],
    "tracer": [
        Panel("tracer-pread", "Nanoseconds added to a cached pread", "Added", "engine|After"),
        Panel("tracer-stream", "STREAM", "Seconds", "builtin|darshan", 2),
    ],
}


def _draw(axes: Axes, panel: Panel, header: list[str], rows: list[list[Any]]) -> None:
    labels = [", ".join(row[: panel.label_columns]).replace("`", "") for row in rows]
    values = [row[header.index(panel.column)] for row in rows]
    colours = ["#1976d2" if re.search(panel.ours, label) else "#9aa0a6" for label in labels]
    bars = axes.barh(labels, values, color=colours)
    axes.bar_label(bars, [cell(float(value)) for value in values], padding=3)
    axes.invert_yaxis()
    axes.set_title(f"{panel.title}: {panel.column}", loc="left", fontsize=11, fontweight="bold")
    axes.set_xticks([])
    axes.margins(x=0.12)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def main() -> None:
    for name, panels in _FIGURES.items():
        files = [RESULTS / f"{panel.result}.json" for panel in panels]
        if not all(file.exists() for file in files):
            print(f"Not drawn, until ./dev bench {name} has run: {name}.png")
            continue
        tables = [json.loads(file.read_text()) for file in files]
        heights = [len(table["rows"]) for table in tables]
        figure = Figure((9, 0.28 * sum(heights) + 0.5 * len(panels)), layout="constrained")
        grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
        for axes, panel, table in zip(grid.flat, panels, tables, strict=True):
            _draw(axes, panel, table["header"], table["rows"])
        figure.savefig(ROOT / "docs/images" / f"{name}.png", dpi=100)


if __name__ == "__main__":
    main()
