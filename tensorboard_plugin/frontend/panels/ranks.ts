/** Each rank against the others. */

import { FIGURES, type Meaning, written } from "../figures";
import { instant, rate, ratio } from "../format";
import type { Events, Rank, RankSummary, Summary } from "../sources/protocol";
import { color } from "../theme";
import { card } from "../widgets/card";
import { type Chart, categoryAxis, chart, tooltipContent } from "../widgets/chart";
import { button } from "../widgets/element";
import { term } from "../widgets/help";
import { barColumn, type Column, numberColumn, table } from "../widgets/table";
import { timeAxis } from "../widgets/time_series";

const MOST_HEATMAP_ROWS = 32;
const LABEL_SHARE_OF_WIDTH = 0.25;

function median(values: number[]): number {
  const sorted = [...values].sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2;
}

type Row<Name extends string> = Rank & { figures: Record<Name, number | null>; events?: Events };

/** Sorted by the figure `cost`, by which each rank is also set against the others. */
export function ranksTable<Name extends string>(
  meanings: Record<Name, Meaning>,
  ranks: readonly Row<NoInfer<Name>>[],
  plain: readonly NoInfer<Name>[],
  cost: NoInfer<Name>,
  choose: (id: string) => void,
): HTMLElement {
  const costOf = (rank: Row<Name>): number => rank.figures[cost] ?? 0;
  const text = (name: Name) => (rank: Row<Name>) =>
    written(meanings[name], rank.figures[name], rank.events);
  const againstOthers = (rank: Row<Name>) => {
    const usual = median(ranks.filter((each) => each !== rank).map(costOf));
    return usual > 0 ? costOf(rank) / usual : null;
  };
  const { label, help } = meanings[cost];
  const columns: Column<Row<Name>>[] = [
    {
      heading: "Rank",
      cell: (rank) => button(rank.label, () => choose(rank.id), { class: "plain link" }),
      kind: "name",
    },
    ...plain.map((name) => ({
      heading: term(meanings[name].label, meanings[name].help),
      cell: text(name),
      kind: "number" as const,
    })),
    barColumn(label, help, text(cost), costOf, ranks),
    numberColumn(
      "Against the others",
      `This rank's ${label.toLowerCase()} divided by the median of the other ranks. A synchronous job runs at the pace of its slowest rank.`,
      ratio,
      againstOthers,
    ),
  ];
  return table(
    columns,
    [...ranks].sort((a, b) => costOf(b) - costOf(a)),
  );
}

function heatmap(ranks: readonly RankSummary[], length: number): HTMLElement {
  const bins = ranks[0]?.activity.length ?? 0;
  const times = Array.from({ length: bins }, (_, bin) => instant((bin * length) / bins, length));
  const cells = ranks.flatMap((rank, row) =>
    rank.activity.flatMap((value, bin) => (value > 0 ? [{ bin, row, value }] : [])),
  );
  const describe = (index: number) => {
    const { bin = 0, row = 0, value = 0 } = cells[index] ?? {};
    return tooltipContent(`${ranks[row]?.label} at ${times[bin]}`, [["Bandwidth", rate(value)]]);
  };
  const most = Math.max(1, ...cells.map((cell) => cell.value));
  const noLines = { splitLine: { show: false } };
  const labels = ranks.map((rank) => rank.label);
  const drawing: Chart = chart("Each rank's bandwidth over time", () => {
    const yAxis = categoryAxis("Rank", labels);
    const width = drawing.clientWidth * LABEL_SHARE_OF_WIDTH;
    const axisLabel = { ...yAxis.axisLabel, width, overflow: "truncate" as const };
    return {
      // Cells need an axis of categories, but round times read better.
      xAxis: [
        { type: "category", data: times, show: false },
        { ...timeAxis(0, length), position: "bottom" },
      ],
      yAxis: { ...yAxis, ...noLines, axisLabel, inverse: true },
      visualMap: {
        type: "continuous",
        min: 0,
        max: most,
        text: [rate(most), `Bandwidth: ${rate(0)}`],
        textStyle: { color: color("muted"), fontSize: 11 },
        orient: "horizontal",
        top: 0,
        right: 8,
        itemWidth: 10,
        hoverLink: false,
        inRange: { color: [color("read"), color("read")], colorAlpha: [0.12, 1] },
      },
      tooltip: { formatter: (cell) => describe([cell].flat()[0]?.dataIndex ?? 0) },
      series: [{ type: "heatmap", data: cells.map(({ bin, row, value }) => [bin, row, value]) }],
    };
  });
  drawing.style.height = `${80 + ranks.length * (ranks.length > 8 ? 14 : 26)}px`;
  return drawing;
}

export function ranksCard({ ranks, timeline }: Summary, choose: (id: string) => void): HTMLElement {
  const plain = [
    "files",
    "bytes_read",
    "bytes_written",
    "read_bandwidth",
    "input_wait",
    "delay_share",
  ] as const;
  const busiest = [...ranks].sort((a, b) => b.figures.busy_seconds - a.figures.busy_seconds);
  return card(
    {
      title: "Ranks",
      help: `Each process of the job, the one with most busy time first. The map shows the first ${MOST_HEATMAP_ROWS}. Choose a rank to see it alone.`,
    },
    ranksTable(FIGURES, ranks, plain, "busy_seconds", choose),
    heatmap(busiest.slice(0, MOST_HEATMAP_ROWS), timeline.end),
  );
}
