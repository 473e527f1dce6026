/** One capture in detail. */

import { type Choose, who } from "../navigation/choice";
import { bandwidthCard, historyCard } from "../panels/bandwidth";
import { latencyCard, requestLatencyCard, SIZE_KINDS, sizesCard } from "../panels/distributions";
import { type FileMemory, filesCard } from "../panels/files";
import { countsCard, mountsCard, opsCard, patternCard, timeCard } from "../panels/operations";
import { overview } from "../panels/overview";
import { ranksCard } from "../panels/ranks";
import { s3Card } from "../panels/s3";
import type { Capture, Listing, Summary } from "../sources/protocol";
import type { Source } from "../sources/source";
import { element, fill } from "../widgets/element";
import type { Load } from "../widgets/loader";

export class CapturePage {
  readonly #history = element("div", { class: "history" });
  #historyOf = "";
  readonly #file: FileMemory = {};

  constructor(
    readonly source: Source,
    readonly load: Load,
    readonly choose: Choose,
  ) {}

  open(capture: Capture, rank: string): void {
    const { source } = this;
    const selection = { capture: capture.id, rank };
    const fetchWindow = (start: number, end: number) => source.timeline(selection, start, end);
    const chooseRank = (id: string) => this.choose({ capture: capture.id, rank: id });
    const panels = (summary: Summary) => [
      overview(capture, who(capture, rank), summary, () => source.diagnosis(selection)),
      bandwidthCard(summary, fetchWindow),
      this.#history,
      summary.ranks.length > 0 && ranksCard(summary, chooseRank),
      countsCard(summary.layers, 6),
      patternCard(summary.pattern),
      timeCard(summary.figures),
      ...SIZE_KINDS.map((kind) => sizesCard(kind, summary.sizes)),
      latencyCard(summary),
      mountsCard(summary.mounts),
      summary.diagnosis && opsCard(source.ops(selection), summary.events),
      summary.s3 && s3Card(summary.s3),
      summary.s3 && requestLatencyCard(summary),
      summary.diagnosis && filesCard(source, selection, summary.events, this.#file),
    ];
    this.load(source.summary(selection, true), (summary) => {
      if (!summary.diagnosis) queueMicrotask(() => this.load(source.summary(selection), panels));
      return panels(summary);
    });
  }

  /** Keeps the chart of the run's captures current, and leaves the other panels alone. */
  follow(listing: Listing, capture: Capture): void {
    const siblings = listing.captures.filter((each) => each.run === capture.run);
    const historyOf = JSON.stringify([siblings, capture.id]);
    if (historyOf === this.#historyOf) return;
    this.#historyOf = historyOf;
    fill(this.#history, siblings.length > 1 && historyCard(siblings, capture));
  }
}
