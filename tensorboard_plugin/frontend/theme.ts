/** Installs the style sheet and keeps it in step with the page around it. */

import charts from "./styles/charts.css";
import controls from "./styles/controls.css";
import overview from "./styles/overview.css";
import page from "./styles/page.css";
import tables from "./styles/tables.css";
import theme from "./styles/theme.css";
import { element } from "./widgets/element";

export const THEME_CHANGED = "io-theme-changed";

function setDark(dark: boolean): void {
  const theme = dark ? "dark" : "light";
  if (document.documentElement.dataset.theme === theme) return;
  document.documentElement.dataset.theme = theme;
  document.dispatchEvent(new Event(THEME_CHANGED));
}

/** The page that frames this one, unless there is none. */
function host(): Document | undefined {
  return window.frameElement?.ownerDocument;
}

/** Font faces do not reach into a frame, and TensorBoard serves its own. */
function borrowFonts(from: Document): void {
  const rules = [...from.querySelectorAll("style")]
    .flatMap((style) => [...(style.sheet?.cssRules ?? [])])
    .map((rule) => rule.cssText)
    .filter((text) => text.startsWith("@font-face") && text.includes("Roboto"));
  document.head.append(element("style", {}, rules.join("\n")));
}

export function installTheme(): void {
  document.documentElement.lang = "en";
  document.head.append(element("style", {}, theme, controls, page, overview, charts, tables));
  const around = host();
  if (around) {
    const follow = () => setDark(around.body.classList.contains("dark-mode"));
    new MutationObserver(follow).observe(around.body, { attributeFilter: ["class"] });
    follow();
    borrowFonts(around);
  } else {
    const preference = matchMedia("(prefers-color-scheme: dark)");
    preference.addEventListener("change", () => setDark(preference.matches));
    setDark(preference.matches);
  }
}

export type Color =
  | "window"
  | "read"
  | "write"
  | "metadata"
  | "neutral"
  | "faint"
  | "text"
  | "muted"
  | "line"
  | "card";

export function color(name: Color): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
