/** The panel inside the profile plugin's Input Pipeline page. */

import { FIGURES } from "../figures";
import { sizesCard } from "../panels/distributions";
import { countsCard } from "../panels/operations";
import type { CapturedRank, PosixPanel } from "../sources/protocol";
import { tensorBoardLink } from "../sources/server";
import { type Child, element } from "../widgets/element";
import { tile, tiles } from "../widgets/tiles";

export function inputPipelinePanel(panel: PosixPanel, ranks: readonly CapturedRank[]): Child[] {
  const { figures, sizes } = panel;
  const posix = (direction: "read" | "write") =>
    tile(
      {
        ...FIGURES[`${direction}_bandwidth`],
        label: `POSIX ${direction} bandwidth`,
        help: `Bytes of POSIX ${direction} calls, divided by the length of the capture.`,
      },
      panel[`posix_${direction}_bandwidth`],
    );
  const href = tensorBoardLink("io", ranks);
  return [
    element(
      "section",
      { class: "card", "aria-label": "I/O" },
      element(
        "header",
        {},
        element("h1", {}, "I/O analysis"),
        element("a", { href, target: "_top", class: "links" }, "Open the I/O tab"),
      ),
      tiles(
        posix("read"),
        posix("write"),
        tile(
          { ...FIGURES.read_bandwidth, label: "All layers' read bandwidth" },
          figures.read_bandwidth,
        ),
        tile(FIGURES.files, figures.files),
        tile(FIGURES.busy_seconds, figures.busy_seconds, "", panel.events),
      ),
    ),
    countsCard(panel.layers, 12),
    sizesCard("read", sizes, 6),
    sizesCard("file", sizes, 6),
  ];
}
