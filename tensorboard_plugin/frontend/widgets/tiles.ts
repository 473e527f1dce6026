import { isEstimate, type Meaning, written } from "../figures";
import type { Events } from "../sources/protocol";
import { element } from "./element";
import { term } from "./help";

export function textTile(label: string, help: string, value: string, detail = ""): HTMLElement {
  return element(
    "div",
    { "data-figure": label },
    element("dt", {}, term(label, help)),
    element("dd", { class: "value" }, value),
    element("dd", { class: "detail" }, detail),
  );
}

export function tile(
  meaning: Meaning,
  value: number | null,
  detail = "",
  events: Events = "all",
): HTMLElement {
  const { label, help } = meaning;
  const remarks = [isEstimate(meaning, events) && "estimate", detail].filter(Boolean);
  return textTile(label, help, written(meaning, value, events), remarks.join(", "));
}

export function tiles(...each: HTMLElement[]): HTMLElement {
  return element("dl", { class: "tiles" }, ...each);
}
