/** Announces what is saved while the page is open. The page itself stays on the user's choice. */

import type { Capture, Job, Listing } from "../sources/protocol";
import { button, element, fill } from "../widgets/element";
import { type Choose, captureLabel, type Subject } from "./choice";

export class News {
  readonly element = element("div", { class: "news", role: "status" });
  /** The ids of all ranks so far, so that a rank that saves late is not a new capture. */
  #known: Set<string> | undefined;
  #latest: Job | Capture | undefined;
  #drawn = "";

  constructor(readonly choose: Choose) {}

  learn(listing: Listing): void {
    const all = [...listing.jobs, ...listing.captures];
    const known = this.#known;
    const added = all.filter(({ ranks }) => known && !ranks.some(({ id }) => known.has(id)));
    const ids = all.flatMap(({ ranks }) => ranks.map(({ id }) => id));
    this.#latest = added.sort((a, b) => a.started - b.started).at(-1) ?? this.#latest;
    if (!ids.includes(this.#latest?.id ?? "")) this.#latest = undefined;
    this.#known = new Set([...(known ?? []), ...ids]);
  }

  show(subject: Subject): void {
    const capture = subject.kind === "capture" ? subject : undefined;
    const job = subject.kind === "job" ? subject.job : undefined;
    const inView = [job, capture?.capture, capture?.comparison?.other];
    if (inView.some((each) => each?.ranks.some(({ id }) => id === this.#latest?.id))) {
      this.#latest = undefined;
    }
    const latest = this.#latest;
    const baseline = capture?.comparison?.before ?? capture?.capture;
    const drawn = `${latest?.id} ${baseline?.id}`;
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    if (!latest) {
      fill(this.element);
      return;
    }
    const isCapture = "name" in latest;
    const choice = isCapture ? { capture: latest.id } : { job: latest.id };
    const text = isCapture ? `New capture: ${captureLabel(latest)}` : `New job in ${latest.run}`;
    fill(
      this.element,
      element("span", {}, text),
      button("Show", () => this.choose(choice)),
      isCapture &&
        baseline &&
        button("Compare", () => this.choose({ ...choice, compare: baseline.id })),
      button("Dismiss", () => {
        this.#latest = undefined;
        this.show(subject);
      }),
    );
  }
}
