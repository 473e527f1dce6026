/** The answer at a glance: the verdict, the headline figures and the findings. */

import { whyCallsAreMissing } from "../events";
import { FIGURES } from "../figures";
import { bytes, date, percent, plural, rate, ratio, seconds } from "../format";
import type {
  Capture,
  Diagnosis,
  Figures,
  Finding,
  JobFigures,
  Summary,
} from "../sources/protocol";
import { card, warning } from "../widgets/card";
import { button, type Child, element, fill } from "../widgets/element";
import { withHelp } from "../widgets/help";
import { messageOf } from "../widgets/loader";
import { textTile, tile, tiles } from "../widgets/tiles";

/** The figures that mean the same for a capture and for a whole job. */
export function trafficTiles(figures: Figures | JobFigures): HTMLElement[] {
  const { read_bandwidth, write_bandwidth, bytes_read, bytes_written } = figures;
  return [
    tile(FIGURES.read_bandwidth, read_bandwidth, `${rate(write_bandwidth)} written`),
    tile(FIGURES.bytes_read, bytes_read, `${bytes(bytes_written)} written`),
  ];
}

function headline({ figures, events, engine, engine_reason, ranks }: Summary): HTMLElement {
  const busy = figures.busy_seconds;
  const overlap = busy > 0 ? `${ratio(figures.thread_seconds / busy)} the busy time` : "";
  const whole = ranks.length > 0 ? "a rank's time" : "the capture";
  const { delay_share, step_seconds } = figures;
  const delay = delay_share === null ? "" : `${percent(delay_share)} of ${whole}`;
  const steps = step_seconds === null ? "no step markers" : `of a ${seconds(step_seconds)} step`;
  return tiles(
    tile(FIGURES.delay_seconds, figures.delay_seconds, delay, events),
    tile(FIGURES.input_wait, figures.input_wait, delay_share === null ? "" : steps),
    ...trafficTiles(figures),
    tile(FIGURES.files, figures.files),
    tile(FIGURES.busy_seconds, busy, `${percent(figures.busy_share)} of ${whole}`, events),
    tile(
      FIGURES.thread_seconds,
      figures.thread_seconds,
      ranks.length > 0 ? "of all ranks" : overlap,
    ),
    textTile("Engine", `Where the counters come from. ${engine_reason}`, engine),
  );
}

export function verdictCard(verdict: string, context: string[], ...content: Child[]): HTMLElement {
  return element(
    "section",
    { class: "card", "aria-label": "Verdict" },
    element(
      "div",
      {},
      element("h1", {}, verdict),
      element("p", { class: "muted" }, context.join(" · ")),
    ),
    ...content,
  );
}

function snippet(code: string): HTMLElement {
  const text = element("pre", {}, code);
  // Browsers offer the clipboard only to pages on HTTPS or localhost.
  const copy =
    isSecureContext &&
    button("Copy", async () => {
      await navigator.clipboard.writeText(code);
      if (copy) copy.textContent = "Copied";
    });
  return element("div", { class: "snippet" }, text, copy);
}

function findingItem(finding: Finding): HTMLElement {
  const stake = withHelp(
    element("span", { class: "chip", tabindex: "0" }, `${seconds(finding.seconds)} at stake`),
    "An estimate of the recorded time that the change could save.",
  );
  return element(
    "li",
    { "data-finding": finding.id },
    element(
      "div",
      {},
      element("h3", {}, finding.title, finding.seconds > 0 && stake),
      element("p", { class: "muted" }, finding.evidence),
    ),
    element("div", {}, element("p", {}, finding.advice), finding.change && snippet(finding.change)),
  );
}

export function findingsCard(findings: readonly Finding[]): HTMLElement {
  return card(
    {
      title: "Findings",
      help: "What holds the input back, ranked by the time at stake, each with its evidence and a change to try.",
      actions: [element("span", { class: "muted" }, plural(findings.length, "finding"))],
    },
    element("ol", { class: "findings" }, ...findings.map(findingItem)),
  );
}

/** Shows the summary's own diagnosis at once, and the fuller one when it comes, if that differs. */
export function overview(
  capture: Capture,
  who: string,
  summary: Summary,
  fetchFuller: () => Promise<Diagnosis>,
): HTMLElement {
  const missing = whyCallsAreMissing(summary.events);
  const captureCard = (verdict: string) =>
    verdictCard(
      verdict,
      [date(capture.started), seconds(summary.figures.seconds), who],
      headline(summary),
      missing && warning(`Delay and busy time are estimates. ${missing}`),
      ...summary.notes.map(warning),
    );
  if (!summary.diagnosis) {
    const pending = captureCard("Reading TensorFlow's trace for the verdict…");
    pending.classList.add("preview");
    return pending;
  }
  const cards = element("div", { class: "overview" });
  const show = ({ verdict, findings }: Diagnosis) =>
    fill(cards, captureCard(verdict), findings.length > 0 && findingsCard(findings));
  show(summary.diagnosis);
  fetchFuller().then(
    (diagnosis) =>
      JSON.stringify(diagnosis) !== JSON.stringify(summary.diagnosis) && show(diagnosis),
    (error) => cards.append(warning(`Findings leave out other captures: ${messageOf(error)}`)),
  );
  return cards;
}
