/** Two captures side by side. */

import { FIGURES, type Meaning, S3_FIGURES, written } from "../figures";
import { percent, rate, ratio } from "../format";
import { type Comparison, captureLabel, who } from "../navigation/choice";
import { comparedDistributions } from "../panels/distributions";
import { LAYER_COUNTS } from "../panels/operations";
import type { Capture, Diagnosis, Summary } from "../sources/protocol";
import type { Source } from "../sources/source";
import { card } from "../widgets/card";
import { chart, valueAxis } from "../widgets/chart";
import { button, type Child, element } from "../widgets/element";
import { term } from "../widgets/help";
import { type Column, table } from "../widgets/table";
import { levels, timeAxis } from "../widgets/time_series";

/** Smaller changes than this are within the noise between two runs, so they get no colour. */
const NOTABLE_CHANGE = 0.05;

interface Side {
  label: string;
  summary: Summary;
  diagnosis: Diagnosis;
}

interface Row {
  meaning: Meaning;
  before: number | null;
  after: number | null;
}

function difference({ format }: Meaning, before: number, after: number): string {
  const gap = Math.abs(after - before);
  if (format === percent) return percent(gap).replace("%", " points");
  if (before === 0) return "from none";
  return after >= 2 * before ? ratio(after / before) : percent(gap / before);
}

function change({ meaning, before, after }: Row): Child {
  if (before === null || after === null) return "–";
  if (before === after) return "same";
  const rose = after > before;
  const share = Math.abs(after - before) / (meaning.format === percent ? 1 : before);
  const text = `${rose ? "▲" : "▼"} ${difference(meaning, before, after)}`;
  if (!meaning.better || share < NOTABLE_CHANGE) return text;
  const judged = rose === (meaning.better === "higher") ? "better" : "worse";
  return element("span", { class: judged }, `${text}, ${judged}`);
}

function changes(lines: Row[], before: Summary, after: Summary): HTMLElement {
  const side = (heading: string, key: "before" | "after", { events }: Summary): Column<Row> => ({
    heading,
    cell: (row) => written(row.meaning, row[key], events),
    kind: "number",
  });
  const columns: Column<Row>[] = [
    { heading: "Figure", cell: ({ meaning }) => term(meaning.label, meaning.help), kind: "name" },
    side("Before", "before", before),
    side("After", "after", after),
    { heading: "Change", cell: change, kind: "number" },
  ];
  return table(columns, lines);
}

function rows<Name extends string>(
  meanings: Record<Name, Meaning>,
  before: Record<Name, number | null> | null,
  after: Record<Name, number | null> | null,
): Row[] {
  return (Object.keys(meanings) as Name[]).map((name) => ({
    meaning: meanings[name],
    before: before?.[name] ?? null,
    after: after?.[name] ?? null,
  }));
}

function operationRows(before: Summary, after: Summary): Row[] {
  const names = new Set([...before.layers, ...after.layers].map((layer) => layer.name));
  const layers = [...names].flatMap((name) =>
    LAYER_COUNTS.map(([key, label, help, format]) => {
      const of = (side: Summary) => side.layers.find((layer) => layer.name === name)?.[key] ?? 0;
      const meaning = { label: `${name} ${label.toLowerCase()}`, help, format };
      return { meaning, before: of(before), after: of(after) };
    }),
  );
  const s3 = rows(S3_FIGURES, before.s3, after.s3).map((row) => ({
    before: row.before ?? 0,
    after: row.after ?? 0,
    meaning: { ...row.meaning, label: `S3 ${row.meaning.label.toLowerCase()}` },
  }));
  return [...layers, ...s3].filter((row) => row.before || row.after);
}

function verdict(name: string, { label, diagnosis }: Side, action?: HTMLElement): HTMLElement {
  const findings = diagnosis.findings.map((finding) => finding.title).join(" · ");
  return element(
    "section",
    { class: "card width-6", "aria-label": name },
    element(
      "header",
      {},
      element("p", { class: "muted" }, element("b", {}, name), ` · ${label}`),
      action,
    ),
    element("h1", {}, diagnosis.verdict),
    findings && element("p", { class: "muted" }, `Findings: ${findings}`),
  );
}

function bandwidth(direction: "read" | "write", before: Summary, after: Summary): HTMLElement {
  const title = `${FIGURES[`${direction}_bandwidth`].label} over time`;
  const drawing = chart(`${title}, before and after`, () => ({
    xAxis: timeAxis(0, Math.max(before.timeline.end, after.timeline.end)),
    yAxis: { ...valueAxis("Bandwidth", rate), minInterval: 1 },
    legend: {},
    tooltip: { show: false },
    series: [
      levels("Before", "neutral", before.timeline, before.timeline[direction]),
      levels("After", "read", after.timeline, after.timeline[direction]),
    ],
  }));
  return card({ title, help: "Both captures, each from its own start." }, drawing);
}

/** With `rankLabel`, each side shows the rank of that name if it has one. */
export async function comparisonPage(
  source: Source,
  comparison: Comparison,
  rankLabel: string | undefined,
  swap: () => void,
): Promise<Child[]> {
  const side = async (capture: Capture): Promise<Side> => {
    const twin = capture.ranks.length > 1 && capture.ranks.find(({ label }) => label === rankLabel);
    const selection = { capture: capture.id, rank: twin ? twin.id : "" };
    return {
      label: `${captureLabel(capture)} · ${who(capture, selection.rank)}`,
      summary: await source.summary(selection),
      diagnosis: await source.diagnosis(selection),
    };
  };
  const [first, second] = await Promise.all([side(comparison.before), side(comparison.after)]);
  const [before, after] = [first.summary, second.summary];
  const help = "The change is from Before to After. A figure marked ≈ is an estimate.";
  const figures = rows(FIGURES, before.figures, after.figures);
  const writes = before.figures.bytes_written + after.figures.bytes_written > 0;
  return [
    verdict("Before", first),
    verdict("After", second, button("Swap", swap, { "aria-label": "Swap Before and After" })),
    card({ title: "Figures", help, width: 6 }, changes(figures, before, after)),
    card(
      { title: "Operations", help, width: 6 },
      changes(operationRows(before, after), before, after),
    ),
    bandwidth("read", before, after),
    writes && bandwidth("write", before, after),
    ...comparedDistributions(before, after),
  ];
}
