/** Histograms of sizes and of latency. */

import { whyCallsAreMissing } from "../events";
import { count, seconds, shortCount, withoutZeros } from "../format";
import type { Latencies, SizeKind, Sizes, Summary } from "../sources/protocol";
import { type Bars, type BarsOptions, barsCard } from "../widgets/bars";

type About = Omit<BarsOptions, "labels" | "series" | "format" | "axisFormat">;

const SIZES = {
  read: {
    title: "Read sizes",
    help: "Reads by the bytes that they returned, in Darshan's bins. Empty reads are in the first.",
    xName: "Bytes returned",
    yName: "Reads",
    color: "read",
    everyLabel: true,
    whenEmpty: "Nothing was read.",
  },
  write: {
    title: "Write sizes",
    help: "Writes by the bytes that they took, in Darshan's bins.",
    xName: "Bytes written",
    yName: "Writes",
    color: "write",
    everyLabel: true,
    whenEmpty: "Nothing was written.",
  },
  file: {
    title: "File sizes",
    help: "The files that the job used, by their whole size. Those of unknown size are left out.",
    xName: "File size",
    yName: "Files",
    color: "neutral",
    everyLabel: true,
    whenEmpty: "No file's size is known.",
  },
} as const;

export const SIZE_KINDS = Object.keys(SIZES) as SizeKind[];

/** Draws the bins in use and a neighbour on each side. */
function histogramCard(about: About, labels: string[], series: Bars[]): HTMLElement {
  const used = [...labels.keys()].filter((bin) => series.some(({ values }) => values[bin]));
  const range = [Math.max(0, Math.min(...used) - 1), Math.max(...used) + 2] as const;
  return barsCard({
    width: 3,
    ...about,
    labels: labels.slice(...range),
    series: series.map((bars) => ({ ...bars, values: bars.values.slice(...range) })),
    format: count,
    axisFormat: shortCount,
  });
}

export function sizesCard(kind: SizeKind, sizes: Sizes, width: 3 | 6 = 3): HTMLElement {
  const about = SIZES[kind];
  const bars = { name: about.yName, color: about.color, values: sizes[kind] };
  return histogramCard({ ...about, width }, sizes.labels, [bars]);
}

const LATENCY = {
  title: "Latency",
  help: "The job's calls by the time that they took. Each bin reaches from its label to twice that. A second hump far to the right is slow storage behind a fast cache.",
  xName: "Time in one call",
  yName: "Calls",
  whenEmpty: "No call was made.",
};

function latencyLabels(latencies: Latencies): string[] {
  return latencies.read.map((_, bin) =>
    withoutZeros(seconds(Number((2 ** bin / 1e9).toPrecision(2)))),
  );
}

export function latencyCard({ latencies, events }: Summary): HTMLElement {
  const series: Bars[] = [
    { name: "Read", color: "read", values: latencies.read },
    { name: "Write", color: "write", values: latencies.write },
    { name: "Metadata", color: "metadata", values: latencies.meta },
  ];
  const whenEmpty = whyCallsAreMissing(events) || LATENCY.whenEmpty;
  return histogramCard({ ...LATENCY, whenEmpty, stacked: true }, latencyLabels(latencies), series);
}

export function requestLatencyCard({ latencies, events }: Summary): HTMLElement {
  const about = {
    title: "S3 request latency",
    help: "Requests by the time from sending them to their last byte. Each bin reaches from its label to twice that.",
    xName: "Time of one request",
    yName: "Requests",
    whenEmpty: whyCallsAreMissing(events) || "No request was sent.",
    width: 6,
  } as const;
  const bars: Bars = { name: "Requests", color: "read", values: latencies.s3_request };
  return histogramCard(about, latencyLabels(latencies), [bars]);
}

type Distributions = { sizes: Sizes; latencies: Latencies };

export function comparedDistributions(before: Distributions, after: Distributions): HTMLElement[] {
  const pair = (values: (side: Distributions) => number[]): Bars[] => [
    { name: "Before", color: "neutral", values: values(before) },
    { name: "After", color: "read", values: values(after) },
  ];
  const calls = ({ latencies: { read, write, meta } }: Distributions) =>
    read.map((reads, bin) => reads + (write[bin] ?? 0) + (meta[bin] ?? 0));
  return [
    ...SIZE_KINDS.map((kind) =>
      histogramCard(
        SIZES[kind],
        after.sizes.labels,
        pair((side) => side.sizes[kind]),
      ),
    ),
    histogramCard(LATENCY, latencyLabels(after.latencies), pair(calls)),
  ];
}
