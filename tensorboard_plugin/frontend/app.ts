/** The whole view: follows the address and the log folder, and shows the page for them. */

import { plural } from "./format";
import type { Address } from "./navigation/address";
import { type Choice, isEmpty, newest, type Subject, subjectOf } from "./navigation/choice";
import { News } from "./navigation/news";
import { toolbar } from "./navigation/toolbar";
import { CapturePage } from "./pages/capture";
import { comparisonPage } from "./pages/comparison";
import { emptyPage, missingPage } from "./pages/empty";
import { JobPage } from "./pages/job";
import type { Listing } from "./sources/protocol";
import type { Source } from "./sources/source";
import { warning } from "./widgets/card";
import { type Child, element, fill } from "./widgets/element";
import { hideHelp } from "./widgets/help";
import { type Load, loader, messageOf } from "./widgets/loader";

const MOST_PROBLEMS = 3;

function notices({ problems, under }: Listing): Child[] {
  const rest = problems.length - MOST_PROBLEMS;
  const shown = problems.slice(0, MOST_PROBLEMS);
  if (rest > 0) shown.push(`${plural(rest, "more profile")} cannot be read either.`);
  if (under) shown.unshift(`Filtered: this report counts only the files at or below ${under}`);
  return shown.map(warning);
}

/** Leaves out what changes each time that a running job saves its counters. */
function identity(value: unknown): string {
  return JSON.stringify(value, (key, each) => (key === "progress" ? undefined : each));
}

export class App {
  readonly #toolbar = element("header", { class: "toolbar" });
  readonly #notices = element("div", { class: "notices" });
  readonly #page = element("main", { class: "grid", "aria-busy": "true" });
  readonly #fillPage = loader(this.#page);
  readonly #choose = (choice: Choice) => {
    this.address.write(choice);
    this.#show();
  };
  /** A page that fails is asked for again at the next refresh. */
  readonly #load: Load = (request, show) => {
    request.catch(() => this.#builtFrom.delete(this.#page));
    return this.#fillPage(request, show);
  };
  readonly #news = new News(this.#choose);
  readonly #capturePage: CapturePage;
  #jobPage: JobPage | undefined;
  #listing: Listing | undefined;
  /** What is shown while the address names nothing: the newest when the page opened. */
  #opening: Choice = {};
  /** A part stays, with its zoom, search or open menu, until what it was built from changes. */
  readonly #builtFrom = new Map<HTMLElement, string>();

  constructor(
    readonly source: Source,
    readonly address: Address,
  ) {
    this.#capturePage = new CapturePage(source, this.#load, this.#choose);
    const top = element("div", { class: "top" }, this.#toolbar, this.#news.element);
    document.body.append(top, this.#notices, this.#page);
    // The browser then keeps whatever takes the focus clear of the toolbar.
    const measure = () =>
      document.documentElement.style.setProperty("--top-height", `${top.offsetHeight}px`);
    new ResizeObserver(measure).observe(top);
    address.watch(() => this.#show());
  }

  /** Whether the page shows a job that is still running. */
  get live(): boolean {
    return this.#jobPage?.running ?? false;
  }

  /** Looks for new captures, and for a job's progress. */
  async refresh(): Promise<void> {
    try {
      this.#listing = await this.source.listing();
    } catch (error) {
      this.#page.removeAttribute("aria-busy");
      const message = messageOf(error);
      if (this.#outdated(this.#notices, message)) fill(this.#notices, warning(message));
      return;
    }
    const { problems, under } = this.#listing;
    if (this.#outdated(this.#notices, [problems, under])) {
      fill(this.#notices, ...notices(this.#listing));
    }
    if (isEmpty(this.#opening)) this.#opening = newest(this.#listing);
    this.#news.learn(this.#listing);
    this.#show();
  }

  #outdated(part: HTMLElement, inputs: unknown): boolean {
    const [before, now] = [this.#builtFrom.get(part), identity(inputs)];
    this.#builtFrom.set(part, now);
    return before !== now;
  }

  #show(): void {
    const listing = this.#listing;
    if (!listing) return;
    const named = this.address.read(listing);
    const choice = isEmpty(named) ? this.#opening : named;
    const subject = subjectOf(listing, choice);
    if (this.#outdated(this.#toolbar, [listing, subject])) {
      fill(this.#toolbar, ...toolbar(this.source, listing, subject, choice, this.#choose));
    }
    this.#news.show(subject);
    const bare = subject.kind === "nothing" || subject.kind === "missing";
    const inputs = subject.kind === "job" ? [subject.job.id, subject.rank] : subject;
    if (this.#outdated(this.#page, [inputs, bare && listing])) this.#open(listing, subject, choice);
    if (subject.kind === "job") this.#jobPage?.follow(listing, subject.job);
    if (subject.kind === "capture") this.#capturePage.follow(listing, subject.capture);
  }

  #open(listing: Listing, subject: Subject, choice: Choice): void {
    hideHelp();
    scrollTo(0, 0);
    this.#jobPage = undefined;
    const now = (page: HTMLElement) => this.#load(Promise.resolve(), () => [page]);
    if (subject.kind === "nothing") {
      now(emptyPage(listing));
    } else if (subject.kind === "missing") {
      now(missingPage(subject.what, newest(listing), this.#choose));
    } else if (subject.kind === "job") {
      this.#jobPage = new JobPage(this.source, this.#load, this.#choose, subject.rank);
    } else if (subject.comparison) {
      const swap = () => this.#choose({ ...choice, swapped: !choice.swapped });
      const label = subject.capture.ranks.find(({ id }) => id === subject.rank)?.label;
      this.#load(comparisonPage(this.source, subject.comparison, label, swap), (page) => page);
    } else {
      this.#capturePage.open(subject.capture, subject.rank);
    }
  }
}
