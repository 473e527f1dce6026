export type Child = Node | string | false | null | undefined;

/** The one way that pages are built. Strings become text nodes, so a file's name is never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  fill(made, ...children);
  return made;
}

const FOCUSABLE = "a, button, input, select, [tabindex]";

/** The controls below `parent` that a user would take for the same one as `control`. */
function lookalikes(parent: Element, control: Element): HTMLElement[] {
  const name = (each: Element) =>
    `${each.tagName} ${each.id || each.getAttribute("aria-label") || each.textContent}`;
  const all = parent.querySelectorAll<HTMLElement>(FOCUSABLE);
  return [...all].filter((each) => name(each) === name(control));
}

/** Replaces the content. The focus goes to the same control in the new, or else to the region. */
export function fill(parent: Element, ...children: Child[]): void {
  const focused = document.activeElement;
  const held = focused && focused !== parent && parent.contains(focused);
  const place = held ? lookalikes(parent, focused).indexOf(focused as HTMLElement) : -1;
  parent.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
  if (!held) return;
  const region = parent.closest<HTMLElement>(".card") ?? document.querySelector("main");
  const next = lookalikes(parent, focused)[place] ?? region;
  if (next && next === region) next.tabIndex = -1;
  next?.focus({ preventScroll: true });
}

export function button(
  text: string,
  onClick: () => void,
  attributes: Record<string, string> = {},
): HTMLButtonElement {
  const made = element("button", { type: "button", ...attributes }, text);
  made.addEventListener("click", onClick);
  return made;
}
