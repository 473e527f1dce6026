/**
 * Keeps the choice in a window's address, as `#io&capture=ID&rank=ID`. TensorBoard's own tabs keep
 * their state in the fragment too; the query is rewritten by TensorBoard and by the profile plugin.
 */

import type { Listing } from "../sources/protocol";
import { type Choice, isEmpty } from "./choice";

const TAB = "io";
const KEYS = ["job", "capture", "rank", "compare", "swapped"] as const;
const XPROF_ALL_HOSTS = "ALL_HOSTS";

/** What a query names in the profile plugin's terms, `?run=RUN/CAPTURE&host=NAME`. */
export function namedByQuery(listing: Listing, search: string): Choice {
  const query = new URLSearchParams(search);
  const [run, host] = [query.get("run"), query.get("host")];
  if (!run) return {};
  const inRun = listing.captures
    .flatMap(({ ranks }) => ranks)
    .filter((rank) => rank.xprof_run === run);
  // A name that matches nothing stands in for an id, and so is reported as missing.
  const capture = inRun[0]?.id ?? run;
  if (!host || host === XPROF_ALL_HOSTS) return { capture };
  const exact = inRun.find((rank) => rank.xprof_host === host);
  return { capture: exact?.id ?? capture, rank: exact?.id ?? host };
}

export class Address {
  /** The latest choice that the fragment held. */
  #kept: Choice;
  #inOtherTab = false;

  constructor(readonly owner: Window) {
    this.#kept = this.#inFragment();
  }

  read(listing: Listing): Choice {
    return isEmpty(this.#kept) ? namedByQuery(listing, this.owner.location.search) : this.#kept;
  }

  /** Adds an entry to the history, so that Back undoes the choice. */
  write(choice: Choice): void {
    this.#kept = choice;
    this.owner.location.hash = this.#fragment();
  }

  /** Calls back when Back, Forward or an edit may have changed the choice. */
  watch(changed: () => void): void {
    const follow = () => {
      const returned = this.#inOtherTab;
      this.#inOtherTab = ![TAB, ""].includes(this.#parts()[0] ?? "");
      if (this.#inOtherTab) return;
      const found = this.#inFragment();
      if (returned && isEmpty(found) && !isEmpty(this.#kept)) {
        // The profile plugin has cleared the fragment.
        const { history, location } = this.owner;
        history.replaceState(history.state, "", new URL(`#${this.#fragment()}`, location.href));
      } else {
        this.#kept = found;
      }
      changed();
    };
    this.owner.addEventListener("hashchange", follow);
    // The owner may outlive this frame.
    addEventListener("pagehide", ({ persisted }) => {
      if (!persisted) this.owner.removeEventListener("hashchange", follow);
    });
  }

  #parts(): string[] {
    return this.owner.location.hash.slice(1).split("&");
  }

  #inFragment(): Choice {
    const found = new URLSearchParams(this.owner.location.hash.slice(1));
    const [job, capture, rank, compare, swapped] = KEYS.map((key) => found.get(key) || undefined);
    return { job, capture, rank, compare, swapped: swapped === "true" };
  }

  /** Leaves what other tabs keep there. */
  #fragment(): string {
    const isOurs = (part: string) => KEYS.some((key) => part.startsWith(`${key}=`));
    const others = this.#parts().filter((part) => part.includes("=") && !isOurs(part));
    const ours = KEYS.flatMap((key) => {
      const value = this.#kept[key];
      return value ? [`${key}=${encodeURIComponent(value)}`] : [];
    });
    return [TAB, ...ours, ...others].join("&");
  }
}
