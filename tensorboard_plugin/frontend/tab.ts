/** The module that TensorBoard loads: the I/O tab, or the panel that xprof_hook.ts frames. */

import { App } from "./app";
import { Address, namedByQuery } from "./navigation/address";
import { ranksOf, subjectOf } from "./navigation/choice";
import { inputPipelinePanel } from "./pages/input_pipeline";
import { posixPanel, server } from "./sources/server";
import { installTheme } from "./theme";
import { blank } from "./widgets/card";
import { type Child, element } from "./widgets/element";
import { loader } from "./widgets/loader";

const REFRESH_MS = 15_000;
const LIVE_REFRESH_MS = 5_000;

function renderTab(): void {
  const app = new App(server, new Address(parent));
  // TensorBoard's reload button calls this. It is read-only, because the profile plugin assigns
  // its own to whichever frame comes first.
  const reload = { value: () => app.refresh(), configurable: true };
  if (frameElement) Object.defineProperty(frameElement, "reload", reload);
  const pollLater = () => setTimeout(poll, app.live ? LIVE_REFRESH_MS : REFRESH_MS);
  const poll = async () => {
    // TensorBoard keeps the tabs that it does not show, at no height.
    if (!document.hidden && innerHeight > 0) await app.refresh();
    pollLater();
  };
  app.refresh().then(pollLater);
}

async function panelContent(): Promise<Child[]> {
  const listing = await server.listing();
  const subject = subjectOf(listing, namedByQuery(listing, location.search));
  if (subject.kind !== "capture") {
    const advice = "This profile has no readable I/O record. “import tf_darshan” adds one.";
    return [element("section", { class: "card" }, blank(advice))];
  }
  const { capture, rank } = subject;
  const panel = await posixPanel({ capture: capture.id, rank });
  return inputPipelinePanel(panel, ranksOf(capture, rank));
}

function renderPanel(): void {
  const page = element("main", { class: "grid framed" });
  document.body.append(page);
  const fit = () => frameElement?.setAttribute("height", String(page.offsetHeight));
  new ResizeObserver(fit).observe(page);
  loader(page)(panelContent(), (content) => content);
}

export function render(): void {
  installTheme();
  if (new URLSearchParams(location.search).has("panel")) renderPanel();
  else renderTab();
}
