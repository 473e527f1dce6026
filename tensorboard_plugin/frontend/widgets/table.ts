import { type Format, orDash } from "../format";
import { type Child, element } from "./element";
import { term } from "./help";

export interface Column<Row> {
  heading: Child;
  cell: (row: Row) => Child;
  /** "name" takes the spare width and is cut short; "text" and "number" fit their content. */
  kind: "name" | "text" | "number";
  sorted?: "ascending" | "descending";
}

export function nameColumn<Row>(heading: string, cell: (row: Row) => Child): Column<Row> {
  return { heading, cell, kind: "name" };
}

export function numberColumn<Row>(
  label: string,
  help: string,
  format: Format,
  value: (row: Row) => number | null,
): Column<Row> {
  return { heading: term(label, help), cell: (row) => orDash(format, value(row)), kind: "number" };
}

/** A number beside a bar that compares it with the largest of `rows`. */
export function barColumn<Row>(
  label: string,
  help: string,
  text: (row: Row) => string,
  value: (row: Row) => number,
  rows: readonly Row[],
): Column<Row> {
  const largest = Math.max(...rows.map(value), Number.MIN_VALUE);
  const cell = (row: Row) => {
    const bar = element("i", { style: `width: ${(100 * value(row)) / largest}%` });
    const track = element("span", { class: "track" }, bar);
    return element("span", { class: "with-bar" }, text(row), track);
  };
  return { heading: term(label, help), cell, kind: "number" };
}

export function table<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): HTMLElement {
  const headings = columns.map(({ kind, sorted, heading }) =>
    element("th", { scope: "col", class: kind, ...(sorted && { "aria-sort": sorted }) }, heading),
  );
  const cell = (column: Column<Row>, row: Row) => {
    const made = element("td", { class: column.kind }, column.cell(row));
    if (column.kind === "name" && !made.querySelector(".term")) made.title = made.textContent;
    return made;
  };
  const lines = rows.map((row) => element("tr", {}, ...columns.map((column) => cell(column, row))));
  const head = element("thead", {}, element("tr", {}, ...headings));
  return element(
    "div",
    { class: "table" },
    element("table", {}, head, element("tbody", {}, ...lines)),
  );
}
