/** Data from the plugin's routes. Addresses are relative, so that any --path_prefix works. */

import type { CapturedRank, PosixPanel, Selection } from "./protocol";
import type { Source } from "./source";

/** The Trace Viewer opens no more at once. */
const MOST_TRACED_HOSTS = 10;

function address(route: string, parameters: object): string {
  const pairs = Object.entries(parameters).map(([name, value]) => [name, String(value)]);
  return `${route}?${new URLSearchParams(pairs)}`;
}

async function get<Data>(route: string, parameters: object = {}): Promise<Data> {
  const response = await fetch(address(route, parameters)).catch(() => {
    throw new Error("TensorBoard does not answer. Is it still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const server: Source = {
  listing: () => get("captures"),
  job: (job, rank, preview = false) => get("job", { job, rank, preview }),
  summary: (selection, preview = false) => get("summary", { ...selection, preview }),
  diagnosis: (selection) => get("diagnosis", selection),
  timeline: (selection, start, end) => get("timeline", { ...selection, start, end }),
  ops: (selection) => get("ops", selection),
  files: (selection, query) => get("files", { ...selection, ...query }),
  accesses: (selection, path) => get("accesses", { ...selection, path }),
  downloads: (selection) => ({
    csv: address("files.csv", selection),
    darshan: address("darshan", selection),
  }),
};

export function posixPanel(selection: Selection): Promise<PosixPanel> {
  return get("posix", selection);
}

/** The I/O tab, or the Trace Viewer, opened on the profiles of `ranks`. */
export function tensorBoardLink(tab: "io" | "profile", ranks: readonly CapturedRank[]): string {
  const run = ranks[0]?.xprof_run ?? "";
  const hosts = ranks.filter((rank) => rank.xprof_run === run).map((rank) => rank.xprof_host);
  const parameters = {
    run,
    ...(ranks.length === 1 && { host: hosts[0] }),
    // Older releases of the Trace Viewer read `host`, and newer ones `hosts`.
    ...(tab === "profile" && { tag: "trace_viewer@", hosts: hosts.slice(0, MOST_TRACED_HOSTS) }),
  };
  return `${address("../../../", parameters)}#${tab}`;
}
