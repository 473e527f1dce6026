/** Why a capture lacks single calls, worded once for every panel that needs them. */

import type { Events } from "./sources/protocol";

const CAUSES: Record<Events, string> = {
  all: "",
  off: "This capture was recorded with timeline=False, which keeps counters but no single calls.",
  cut: "This capture made more calls than max_events, and the rest were counted but not kept.",
};

/** Empty if no call is missing. */
export function whyCallsAreMissing(events: Events): string {
  return CAUSES[events];
}
