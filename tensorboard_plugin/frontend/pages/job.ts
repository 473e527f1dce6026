/** A job from its start to its end, or to the present while it runs. */

import { JOB_FIGURES } from "../figures";
import { date, percent, plural } from "../format";
import { type Choose, capturesOfRun, who } from "../navigation/choice";
import { BANDWIDTH, type CapturedWindow, JobChart, WAITING } from "../panels/job_timeline";
import { findingsCard, trafficTiles, verdictCard } from "../panels/overview";
import { ranksTable } from "../panels/ranks";
import type { Job, JobSummary, Listing } from "../sources/protocol";
import type { Source } from "../sources/source";
import { card, warning } from "../widgets/card";
import { element, fill } from "../widgets/element";
import { type Load, messageOf } from "../widgets/loader";
import { tile, tiles } from "../widgets/tiles";

const STATES = {
  running: "still running",
  finished: "finished",
  stopped: "unfinished, as last saved",
};

function headline({ figures, most_delayed }: JobSummary): HTMLElement {
  const whole = most_delayed === null ? "of the job" : `on rank ${most_delayed}`;
  const time = (name: "delay" | "input_wait" | "busy") =>
    tile(
      JOB_FIGURES[`${name}_seconds`],
      figures[`${name}_seconds`],
      `${percent(figures[`${name}_share`])} ${whole}`,
    );
  const steps = figures.steps > 0 ? plural(figures.steps, "step") : "";
  return tiles(
    tile(JOB_FIGURES.seconds, figures.seconds, steps),
    time("delay"),
    time("input_wait"),
    ...trafficTiles(figures),
    time("busy"),
  );
}

export class JobPage {
  running = false;
  readonly #verdict = element("div", { class: "overview" });
  readonly #details = element("div", { class: "overview" });
  readonly #charts = [new JobChart(WAITING), new JobChart(BANDWIDTH, true)];
  /** The job as it was when its summary was last asked for. */
  #asked: string | undefined;

  constructor(
    readonly source: Source,
    readonly load: Load,
    readonly choose: Choose,
    readonly rank: string,
  ) {}

  /** Opens the page, and from then on updates it in place whenever the job has gone on. */
  follow(listing: Listing, job: Job): void {
    const [opened, asked] = [this.#asked !== undefined, JSON.stringify(job)];
    if (asked === this.#asked) return;
    this.#asked = asked;
    this.running = job.progress.state === "running";
    const ask = async (preview: boolean) => {
      const summary = await this.source.job(job.id, this.rank, preview);
      if (asked !== this.#asked) return;
      this.#show(listing, job, summary);
      if (!summary.diagnosis) ask(false).catch(failed);
    };
    const failed = (error: unknown) => {
      this.#asked = "";
      this.#verdict.removeAttribute("aria-busy");
      fill(this.#details, warning(`These figures may be out of date: ${messageOf(error)}`));
    };
    const charts = this.#charts.map((each) => each.element);
    if (opened) ask(false).catch(failed);
    else this.load(ask(true), () => [this.#verdict, ...charts, this.#details]);
  }

  #show(listing: Listing, job: Job, summary: JobSummary): void {
    const { diagnosis, notes, ranks } = summary;
    const verdict = verdictCard(
      diagnosis?.verdict ?? "Reading the captures for the verdict…",
      [date(job.started), STATES[job.progress.state], who(job, this.rank)],
      headline(summary),
      ...notes.map(warning),
    );
    verdict.classList.toggle("preview", !diagnosis);
    fill(this.#verdict, verdict);
    this.#verdict.setAttribute("aria-busy", String(!diagnosis));
    const windows = this.#windows(listing, job, summary);
    for (const each of this.#charts) each.show(summary, windows);
    const plain = ["seconds", "bytes_read", "bytes_written", "input_wait_seconds"] as const;
    const chooseRank = (rank: string) => this.choose({ job: job.id, rank });
    const help = "Each rank with its worker processes, the most delayed first.";
    const findings = diagnosis?.findings ?? [];
    fill(
      this.#details,
      findings.length > 0 && findingsCard(findings),
      ranks.length > 0 &&
        card(
          { title: "Ranks", help },
          ranksTable(JOB_FIGURES, ranks, plain, "delay_seconds", chooseRank),
        ),
    );
  }

  /** Numbered as in the menu. A window opens on the rank that the page shows. */
  #windows(listing: Listing, job: Job, { windows }: JobSummary): CapturedWindow[] {
    const captures = capturesOfRun(listing, job.run);
    const label = job.ranks.find(({ id }) => id === this.rank)?.label;
    return windows.flatMap(({ capture, start, end }) => {
      const index = captures.findIndex(({ id }) => id === capture);
      if (index < 0) return [];
      const rank = captures[index]?.ranks.find((each) => each.label === label)?.id;
      return [{ label: `#${index + 1}`, start, end, open: () => this.choose({ capture, rank }) }];
    });
  }
}
