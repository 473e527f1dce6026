/** One file's offsets over time. */

import type { LineSeriesOption } from "echarts/charts";
import { whyCallsAreMissing } from "../events";
import { bytes, count, instant, plural, seconds } from "../format";
import type { Access, Accesses, Events } from "../sources/protocol";
import { color } from "../theme";
import { blank } from "../widgets/card";
import { chart, tooltipContent, valueAxis } from "../widgets/chart";
import { type Child, element } from "../widgets/element";
import { numbersToggle } from "../widgets/numbers_toggle";
import { type Column, numberColumn, table } from "../widgets/table";
import { timeAxis } from "../widgets/time_series";

const POINTS_PER_ACCESS = 3;

/** Each call is a stroke from its first byte at its start to its last byte at its end. */
function strokes(name: "Read" | "Write", accesses: readonly Access[]): LineSeriesOption {
  const describe = (index: number) => {
    const [start = 0, end = 0, first = 0, last = 0] =
      accesses[Math.floor(index / POINTS_PER_ACCESS)] ?? [];
    return tooltipContent(`${name} at ${instant(start, 1e-4)}`, [
      ["Offset", `${count(first)} B`],
      ["Length", `${count(last - first)} B`],
      ["Took", seconds(end - start)],
    ]);
  };
  return {
    type: "line",
    name,
    color: color(name === "Read" ? "read" : "write"),
    symbol: "circle",
    symbolSize: accesses.length > 200 ? 3 : 6,
    showAllSymbol: true,
    tooltip: { formatter: (point) => describe([point].flat()[0]?.dataIndex ?? 0) },
    data: accesses.flatMap(([start, end, first, last]) => [
      [start, first],
      { value: [end, last], symbol: "none" },
      [end, null],
    ]),
  };
}

/** A step between ticks that is round in binary units. */
function binaryStep(largest: number): number {
  return 2 ** Math.max(0, Math.ceil(Math.log2(largest / 5)));
}

function numbers({ reads, writes }: Accesses): HTMLElement {
  type Row = { kind: string; access: Access };
  const rows = [
    ...reads.map((access) => ({ kind: "Read", access })),
    ...writes.map((access) => ({ kind: "Write", access })),
  ].sort((a, b) => a.access[0] - b.access[0]);
  const number = (label: string, help: string, format: typeof count, of: (a: Access) => number) =>
    numberColumn<Row>(label, help, format, (row) => of(row.access));
  const columns: Column<Row>[] = [
    { heading: "Call", cell: (row) => row.kind, kind: "text" },
    number(
      "Start",
      "Time since the start of the capture.",
      (at) => instant(at, 1e-4),
      (a) => a[0],
    ),
    number("Took", "Time in the call.", seconds, (a) => a[1] - a[0]),
    number("Offset (B)", "The call's first byte.", count, (a) => a[2]),
    number("Length (B)", "Bytes moved.", count, (a) => a[3] - a[2]),
  ];
  return table(columns, rows);
}

export function accessesPanel(path: string, accesses: Accesses, events: Events): Child[] {
  const { counted, calls, reads, writes } = accesses;
  const all = [...reads, ...writes];
  const title = element("h3", {}, `Offsets over time: ${path}`);
  const missing = counted > calls && whyCallsAreMissing(events);
  if (counted === 0) return [title, blank("This capture did not read or write this file.")];
  if (all.length === 0) return [title, blank(missing || "The calls on this file have no offsets.")];
  const start = Math.min(...all.map((access) => access[0]));
  const end = Math.max(...all.map((access) => access[1]));
  const margin = (end - start) / 40 || 1e-6;
  const largest = Math.max(1, ...all.map((access) => access[3]));
  const interval = binaryStep(largest);
  const drawing = chart("The file's offsets over time", () => ({
    xAxis: timeAxis(Math.max(0, start - margin), end + margin),
    yAxis: {
      ...valueAxis("Offset in the file", bytes),
      min: 0,
      max: Math.ceil(largest / interval) * interval,
      interval,
    },
    legend: {},
    tooltip: { trigger: "item" },
    series: [
      ...(reads.length > 0 ? [strokes("Read", reads)] : []),
      ...(writes.length > 0 ? [strokes("Write", writes)] : []),
    ],
  }));
  const { body, toggle } = numbersToggle(drawing, () => numbers(accesses));
  const sampled = calls > all.length ? `an even sample of ${count(all.length)} from ` : "";
  const amount = element("span", { class: "muted" }, sampled + plural(calls, "call"));
  return [
    element("header", {}, title, element("div", { class: "actions" }, amount, toggle)),
    body,
    missing && element("p", { class: "muted" }, `The chart is incomplete. ${missing}`),
  ];
}
