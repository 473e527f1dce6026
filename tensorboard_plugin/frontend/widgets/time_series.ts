/** The parts of a chart of equal bins over time. */

import type { LineSeriesOption } from "echarts/charts";
import { CLOCK_SPAN, instant } from "../format";
import type { Bins } from "../sources/protocol";
import { type Color, color } from "../theme";
import { valueAxis } from "./chart";

const CLOCK_STEPS = [2, 5, 10, 30, 60, 120, 360, 720, 1440].map((minutes) => minutes * 60);
const DAY = 86_400;
const TICKS = 8;

export function binStart(timeline: Bins, bin: number): number {
  return timeline.start + ((timeline.end - timeline.start) * bin) / timeline.read.length;
}

export function binLabel(timeline: Bins, bin: number): string {
  const at = (edge: number) =>
    instant(binStart(timeline, edge), (timeline.end - timeline.start) / 10);
  return `${at(bin)} to ${at(bin + 1)}`;
}

/** A level for each bin; the last is given twice, so that it reaches the end of its bin. */
export function levels(
  name: string,
  paint: Color,
  timeline: Bins,
  values: number[],
): LineSeriesOption {
  return {
    type: "line",
    name,
    color: color(paint),
    step: "end",
    symbol: "none",
    lineStyle: { width: 1.5 },
    areaStyle: { opacity: 0.15 },
    data: [...values, ...values.slice(-1)].map((value, bin) => [binStart(timeline, bin), value]),
  };
}

export function timeAxis(start: number, end: number, of: "capture" | "job" = "capture") {
  const axis = valueAxis(`Time since the start of the ${of}`, (at) => instant(at, end - start));
  const axisLabel = { ...axis.axisLabel, showMinLabel: start === 0, showMaxLabel: false };
  const least = (end - start) / TICKS;
  const step = CLOCK_STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
  const ticks =
    end - start >= CLOCK_SPAN && start === 0 ? { interval: step } : { splitNumber: TICKS };
  return { ...axis, min: start, max: end, ...ticks, axisLabel, splitLine: { show: false } };
}
