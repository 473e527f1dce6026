/** The menus of run, capture, rank and comparison, and the links that go with them. */

import { date, plural } from "../format";
import type { Capture, Job, Listing } from "../sources/protocol";
import { tensorBoardLink } from "../sources/server";
import type { Source } from "../sources/source";
import { type Child, element } from "../widgets/element";
import { withHelp } from "../widgets/help";
import {
  type Choice,
  type Choose,
  captureLabel,
  capturesOfRun,
  newest,
  ranksOf,
  type Subject,
} from "./choice";

interface Option {
  text: string;
  choice: Choice;
  selected: boolean;
}

function menu(label: string, options: Option[], choose: Choose): HTMLElement {
  const id = `io-${label.toLowerCase().replace(" ", "-")}`;
  const items = options.map(({ text }) => element("option", {}, text));
  const select = element("select", { id }, ...items);
  select.selectedIndex = options.findIndex(({ selected }) => selected);
  select.addEventListener("change", () => choose(options[select.selectedIndex]?.choice ?? {}));
  return element("div", { class: "menu" }, element("label", { for: id }, label), select);
}

function runOptions(listing: Listing, shown?: Job | Capture): Option[] {
  const runs = new Set([...listing.jobs, ...listing.captures].map(({ run }) => run));
  return [...runs]
    .sort()
    .map((run) => ({ text: run, choice: newest(listing, run), selected: run === shown?.run }));
}

/** In order of time, so that each job is followed by its captures. */
function captureOptions(listing: Listing, shown: Job | Capture, compare?: string): Option[] {
  const jobs = listing.jobs.filter(({ run }) => run === shown.run);
  const ofJobs = jobs.map((job) => ({
    started: job.started,
    text: jobs.length > 1 ? `Whole job, ${date(job.started)}` : "Whole job",
    choice: { job: job.id },
    selected: job === shown,
  }));
  const ofCaptures = capturesOfRun(listing, shown.run).map((capture, index) => ({
    started: capture.started,
    text: `#${index + 1} ${capture.name}`,
    choice: { capture: capture.id, compare: compare === capture.id ? undefined : compare },
    selected: capture === shown,
  }));
  return [...ofJobs, ...ofCaptures].sort((a, b) => a.started - b.started);
}

function rankOptions({ ranks }: Job | Capture, shown: string, choice: Choice): Option[] {
  const all = { id: "", label: `All ${plural(ranks.length, "rank")}` };
  return (ranks.length > 1 ? [all, ...ranks] : ranks).map(({ id, label }) => ({
    text: label,
    choice: { ...choice, rank: id },
    selected: id === shown || ranks.length === 1,
  }));
}

function compareOptions(others: Capture[], shown: Capture | undefined, choice: Choice): Option[] {
  return [undefined, ...others].map((other) => ({
    text: other ? captureLabel(other) : "Nothing",
    choice: { ...choice, compare: other?.id, swapped: false },
    selected: other === shown,
  }));
}

function links(source: Source, listing: Listing, capture: Capture, rank: string): HTMLElement {
  const downloads = source.downloads?.({ capture: capture.id, rank });
  const link = (text: string, help: string, attributes: Record<string, string>) =>
    withHelp(element("a", attributes, text), help);
  return element(
    "nav",
    { class: "links", "aria-label": "Links" },
    listing.trace_viewer &&
      link("Trace Viewer", "Each I/O call under the TensorFlow op that made it.", {
        href: tensorBoardLink("profile", ranksOf(capture, rank)),
        target: "_top",
      }),
    downloads &&
      link("Darshan log", "Downloads a log that PyDarshan opens; for several ranks, a zip.", {
        href: downloads.darshan,
        download: "",
      }),
    downloads &&
      link("CSV", "Downloads the whole table of files.", { href: downloads.csv, download: "" }),
  );
}

export function toolbar(
  source: Source,
  listing: Listing,
  subject: Subject,
  choice: Choice,
  choose: Choose,
): Child[] {
  if (subject.kind === "nothing" || subject.kind === "missing") {
    const runs = runOptions(listing);
    return [runs.length > 0 && menu("Run", runs, choose)];
  }
  const shown = subject.kind === "job" ? subject.job : subject.capture;
  const other = subject.kind === "capture" ? subject.comparison?.other : undefined;
  const menus = [
    menu("Run", runOptions(listing, shown), choose),
    menu("Capture", captureOptions(listing, shown, other?.id), choose),
    menu("Rank", rankOptions(shown, subject.rank, choice), choose),
  ];
  if (subject.kind === "job") return menus;
  const others = listing.captures.filter((each) => each !== shown);
  return [
    ...menus,
    others.length > 0 && menu("Compare with", compareOptions(others, other, choice), choose),
    links(source, listing, subject.capture, subject.rank),
  ];
}
