/**
 * Runs inside the profile plugin's page. That page adds to the history as it loads, and rewrites
 * TensorBoard's address even when it is hidden, so that Back would never lead out of it.
 */

type Write = History["pushState"];

export function letBackLeave(): void {
  let untouched = true;
  for (const type of ["pointerdown", "keydown"]) {
    addEventListener(type, () => (untouched = false), { capture: true, once: true });
  }
  const { pushState, replaceState } = History.prototype;
  const add: Write = function (this: History, ...entry) {
    (untouched ? replaceState : pushState).apply(this, entry);
  };
  history.pushState = add;
  if (parent === window) return;

  const outer = parent.history;
  const wrap = (name: "pushState" | "replaceState", write: Write) => {
    const original = outer[name];
    outer[name] = (state, title, url) => {
      // Only a state that this page made is an instance of this page's Object.
      if (!(state instanceof Object)) return original.call(outer, state, title, url);
      const { hash, href } = parent.location;
      if (/^#(?!profile\b)./.test(hash)) return;
      write.call(outer, state, title, new URL(`${url}${hash}`, href));
    };
    addEventListener("pagehide", ({ persisted }) => {
      if (!persisted) outer[name] = original;
    });
  };
  wrap("pushState", add);
  wrap("replaceState", replaceState);
}
