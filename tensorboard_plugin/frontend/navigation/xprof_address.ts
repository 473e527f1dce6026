/**
 * Runs inside the profile plugin's page. That page rewrites TensorBoard's address without the
 * fragment, which holds the tab and our choice, and does so even after the user has left it.
 */

export function guardFragment(): void {
  const outer = parent.history;
  for (const name of ["pushState", "replaceState"] as const) {
    const original = outer[name];
    outer[name] = (state, title, url) => {
      // Only a state that this page made is an instance of this page's Object.
      if (!(state instanceof Object)) return original.call(outer, state, title, url);
      const { hash, href } = parent.location;
      const inOtherTab = /^#(?!profile\b)./.test(hash);
      if (!inOtherTab) original.call(outer, state, title, new URL(`${url}${hash}`, href));
    };
    addEventListener("pagehide", ({ persisted }) => {
      if (!persisted) outer[name] = original;
    });
  }
}
