/** The table of files. The source searches, sorts and pages; the browser holds one page. */

import { FIGURES } from "../figures";
import { bytes, count, type Format, orDash, plural, seconds } from "../format";
import type { Events, FilePage, FileQuery, FileRow, Selection } from "../sources/protocol";
import type { Source } from "../sources/source";
import { blank, card } from "../widgets/card";
import { button, type Child, element } from "../widgets/element";
import { withHelp } from "../widgets/help";
import { loader } from "../widgets/loader";
import { type Column, table } from "../widgets/table";
import { accessesPanel } from "./accesses";

const PAGE_ROWS = 12;
const TYPING_PAUSE_MS = 150;

const NUMBERS: [Exclude<keyof FileRow, "path">, string, string, Format][] = [
  ["size", "Size", "The file's whole size.", bytes],
  ["opens", "Opens", "Times that it was opened.", count],
  ["reads", "Reads", "Read calls, empty ones included.", count],
  ["bytes_read", "Bytes read", "More than the size means that the file was read again.", bytes],
  ["writes", "Writes", "Write calls.", count],
  ["bytes_written", "Bytes written", "Bytes that the write calls took.", bytes],
  ["seconds", FIGURES.thread_seconds.label, FIGURES.thread_seconds.help, seconds],
];

/** The chosen file, which outlasts the panel so that the next capture shows the same one. */
export interface FileMemory {
  path?: string;
}

class FilesPanel {
  readonly #query: FileQuery = {
    search: "",
    sort: "seconds",
    descending: true,
    offset: 0,
    limit: PAGE_ROWS,
  };
  readonly rows = element("div");
  readonly detail = element("div", { class: "accesses" });
  readonly #loadRows = loader(this.rows);
  readonly #loadDetail = loader(this.detail);

  constructor(
    readonly source: Source,
    readonly selection: Selection,
    readonly events: Events,
    readonly chosen: FileMemory,
  ) {}

  change(change: Partial<FileQuery>): void {
    Object.assign(this.#query, { offset: 0 }, change);
    const request = this.source.files(this.selection, { ...this.#query });
    this.#loadRows(request, (page) => this.#page(page));
  }

  showOffsets(path: string): Promise<void> {
    const request = this.source.accesses(this.selection, path);
    return this.#loadDetail(request, (accesses) => accessesPanel(path, accesses, this.events));
  }

  #page(page: FilePage): Child[] {
    const omitted =
      page.omitted > 0 && `This report leaves out the ${plural(page.omitted, "cheapest file")}.`;
    if (page.matches === 0) {
      const reason = this.#query.search ? "No path contains that text." : "No file was touched.";
      return [blank(`${reason} ${omitted || ""}`)];
    }
    const columns: Column<FileRow>[] = [
      {
        ...this.#heading("path", "Path", "Choose a file to see its offsets over time."),
        kind: "name",
        cell: (row) => this.#pathButton(row.path),
      },
      ...NUMBERS.map(([key, label, help, format]) => ({
        ...this.#heading(key, label, help),
        kind: "number" as const,
        cell: (row: FileRow) => orDash(format, row[key]),
      })),
    ];
    return [table(columns, page.rows), this.#pager(page, omitted)];
  }

  #heading(sort: keyof FileRow, label: string, help: string) {
    const current = this.#query.sort === sort;
    const descending = current ? !this.#query.descending : sort !== "path";
    const onClick = () => this.change({ sort, descending });
    const heading = button(label, onClick, { class: "plain" });
    const direction = this.#query.descending ? ("descending" as const) : ("ascending" as const);
    return { heading: withHelp(heading, help), sorted: current ? direction : undefined };
  }

  #pathButton(path: string): HTMLElement {
    const choose = async () => {
      this.chosen.path = path;
      this.rows.querySelector('[aria-current="true"]')?.setAttribute("aria-current", "false");
      made.setAttribute("aria-current", "true");
      await this.showOffsets(path);
      this.detail.scrollIntoView({ block: "nearest" });
    };
    const current = String(path === this.chosen.path);
    const attributes = { class: "plain link path", "aria-current": current, "aria-label": path };
    const made = button("", choose, attributes);
    const split = path.lastIndexOf("/") + 1;
    made.append(
      element("span", { class: "muted" }, path.slice(0, split)),
      element("span", {}, path.slice(split)),
    );
    return made;
  }

  #pager({ rows, matches }: FilePage, omitted: Child): HTMLElement {
    const { offset } = this.#query;
    const turn = (label: string, to: number) => {
      const possible = to >= 0 && to < matches;
      const onClick = () => possible && this.change({ offset: to });
      return button(label, onClick, { "aria-disabled": String(!possible) });
    };
    const place = `${count(offset + 1)}–${count(offset + rows.length)} of ${plural(matches, "path")}`;
    return element(
      "div",
      { class: "pager muted" },
      omitted,
      element("span", { role: "status" }, place),
      turn("Previous", offset - PAGE_ROWS),
      turn("Next", offset + PAGE_ROWS),
    );
  }
}

export function filesCard(
  source: Source,
  selection: Selection,
  events: Events,
  chosen: FileMemory,
): HTMLElement {
  const panel = new FilesPanel(source, selection, events, chosen);
  const label = "Search paths";
  const search = element("input", { type: "search", placeholder: label, "aria-label": label });
  let pause: number | undefined;
  search.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(() => panel.change({ search: search.value.trim() }), TYPING_PAUSE_MS);
  });
  panel.change({});
  if (chosen.path !== undefined) panel.showOffsets(chosen.path);
  const help =
    "Every file, S3 object and folder that the job touched, even if it only looked. A heading sorts by its column.";
  return card({ title: "Files", help, actions: [search] }, panel.rows, panel.detail);
}
