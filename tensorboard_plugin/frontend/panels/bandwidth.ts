/** Bandwidth within a capture, and from one capture to the next. */

import type { LineSeriesOption } from "echarts/charts";
import { whyCallsAreMissing } from "../events";
import { instant, rate } from "../format";
import type { Capture, Summary, Timeline } from "../sources/protocol";
import { color } from "../theme";
import { barsCard } from "../widgets/bars";
import { blank, card } from "../widgets/card";
import {
  type ChartOption,
  chart,
  columnTooltip,
  tooltipContent,
  valueAxis,
} from "../widgets/chart";
import { element } from "../widgets/element";
import { loader } from "../widgets/loader";
import { numbersToggle } from "../widgets/numbers_toggle";
import { nameColumn, numberColumn, table } from "../widgets/table";
import { binLabel, binStart, levels, timeAxis } from "../widgets/time_series";
import { zoomable } from "../widgets/zoom";

const MOST_STEP_MARKS = 24;

function stepMarks({ start, end, steps }: Timeline): LineSeriesOption["markLine"] {
  const inView = steps.filter((step) => step.start >= start && step.start <= end);
  const every = Math.ceil(inView.length / MOST_STEP_MARKS);
  let labelled = Number.NEGATIVE_INFINITY;
  const data = inView
    .filter((_, index) => index % every === 0)
    .map((step, index) => {
      const show = step.start - labelled > (end - start) / 16;
      if (show) labelled = step.start;
      const formatter = () => (index === 0 ? `step ${step.number}` : String(step.number));
      return { xAxis: step.start, label: { show, formatter } };
    });
  return {
    silent: true,
    symbol: "none",
    precision: 9,
    lineStyle: { color: color("neutral"), type: "dashed", width: 1, opacity: 0.7 },
    label: { color: color("muted"), fontSize: 10, distance: 2, align: "left" },
    data,
  };
}

function timelineOption(timeline: Timeline): ChartOption {
  const describe = (index: number) => {
    const bin = Math.min(index, timeline.read.length - 1);
    const middle = binStart(timeline, bin + 0.5);
    const step = timeline.steps.find((each) => each.start <= middle && middle < each.end);
    return tooltipContent(binLabel(timeline, bin) + (step ? `, step ${step.number}` : ""), [
      ["Read", rate(timeline.read[bin] ?? 0)],
      ["Write", rate(timeline.write[bin] ?? 0)],
    ]);
  };
  const writes = timeline.write.some(Boolean);
  return {
    xAxis: timeAxis(timeline.start, timeline.end),
    yAxis: { ...valueAxis("Bandwidth", rate), minInterval: 1 },
    legend: {},
    grid: { top: 38 },
    tooltip: columnTooltip("line", describe),
    series: [
      { ...levels("Read", "read", timeline, timeline.read), markLine: stepMarks(timeline) },
      ...(writes ? [levels("Write", "write", timeline, timeline.write)] : []),
    ],
  };
}

export function bandwidthCard(
  summary: Summary,
  fetchWindow: (start: number, end: number) => Promise<Timeline>,
): HTMLElement {
  const about = {
    title: "Bandwidth over time",
    help: "Each call's bytes are spread over the time that it took. Dashed lines mark the start of steps. Drag to zoom in, and double-click to see the whole capture.",
  };
  let shown = summary.timeline;
  const missing = whyCallsAreMissing(summary.events);
  // A report that is narrowed to a folder has nothing but single calls to draw from.
  if (missing && ![...shown.read, ...shown.write].some(Boolean)) return card(about, blank(missing));
  const drawing = chart("Read and write bandwidth over time", () => timelineOption(shown));
  const status = element("span", { class: "muted", role: "status" });
  const load = loader(status);
  const zoom = zoomable(drawing, shown.end, (start, end) => {
    const whole = start === 0 && end === summary.timeline.end;
    load(whole ? Promise.resolve(summary.timeline) : fetchWindow(start, end), (timeline) => {
      shown = timeline;
      drawing.draw();
      refresh();
      return [!whole && `${instant(start, end - start)} to ${instant(end, end - start)}`];
    });
  });
  const help = "Bytes a second in this slice of time.";
  const columns = [
    nameColumn<number>("Time", (bin) => binLabel(shown, bin)),
    numberColumn<number>("Read", help, rate, (bin) => shown.read[bin] ?? 0),
    numberColumn<number>("Write", help, rate, (bin) => shown.write[bin] ?? 0),
  ];
  const { body, toggle, refresh } = numbersToggle(zoom.area, () =>
    table(columns, [...shown.read.keys()]),
  );
  return card({ ...about, actions: [status, ...zoom.buttons, toggle] }, body);
}

export function historyCard(captures: readonly Capture[], selected: Capture): HTMLElement {
  const origin = captures[0]?.started ?? 0;
  const since = (capture: Capture) => Math.round(capture.started - origin);
  const read = captures.map((capture) => capture.read_bandwidth);
  const write = captures.map((capture) => capture.write_bandwidth);
  return barsCard({
    title: "Across captures",
    help: "The mean bandwidth of each capture of this run, all ranks together. The selected one is in full colour.",
    width: 4,
    xName: "Capture, and its time after the first",
    yName: "Bandwidth",
    labels: captures.map((capture, index) => `#${index + 1} +${since(capture)} s`),
    series: [
      { name: "Read", color: "read", values: read },
      ...(write.some(Boolean) ? [{ name: "Write", color: "write" as const, values: write }] : []),
    ],
    format: rate,
    axisFormat: rate,
    whenEmpty: "No capture of this run read or wrote anything.",
    highlight: captures.indexOf(selected),
  });
}
