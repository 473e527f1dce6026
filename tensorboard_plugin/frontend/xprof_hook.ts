/**
 * Runs inside the profile plugin's page, and frames our panel at the top of its Input Pipeline
 * tool. It relies on that tool's element name and on its request for data; without either, it does
 * nothing.
 */

import { guardFragment } from "./navigation/xprof_address";

const TOOL_ELEMENT = "input-pipeline";
const TOOL_TAG = "input_pipeline_analyzer";

const frame = document.createElement("iframe");
frame.title = "I/O analysis";
frame.height = "0";
frame.style.cssText = "display: block; width: 100%; border: 0";

function place(): void {
  const tool = document.querySelector(TOOL_ELEMENT);
  if (tool && frame.src && frame.parentElement !== tool) tool.prepend(frame);
}

/** The tool's own request tells which run and host it shows, in every release. */
function follow(request: URL): void {
  const asked = request.searchParams;
  if (!request.pathname.endsWith("/data") || !asked.get("tag")?.startsWith(TOOL_TAG)) return;
  const panel = new URL("../../plugin_entry.html?name=io&panel", request);
  for (const name of ["run", "host"]) panel.searchParams.set(name, asked.get(name) ?? "");
  if (frame.src !== panel.href) frame.src = panel.href;
  place();
}

new PerformanceObserver((list) => {
  for (const entry of list.getEntries()) follow(new URL(entry.name));
}).observe({ type: "resource", buffered: true });
new MutationObserver(place).observe(document.documentElement, { childList: true, subtree: true });
if (parent !== window) guardFragment();
