import { all } from "./dom.ts";

/** The link by which the reader left a place, and how far it stood from the top of the window. */
interface Departure {
  link: number;
  top: number;
}

/** Makes a link open whatever hides its target, and Back return to the link. */
export function startLinks(clearFilters: () => void): void {
  const links = all<HTMLAnchorElement>('a[href^="#"]');

  function reveal(hash: string): HTMLElement | null {
    const target = document.getElementById(hash.slice(1));
    if (target?.closest("[hidden]")) clearFilters();
    for (let it = target?.closest("details"); it; it = it.parentElement?.closest("details")) it.open = true;
    return target;
  }

  for (const [index, link] of links.entries()) {
    link.addEventListener("click", () => {
      // The navigation bar stays in view, so for its links the browser's own memory of the place is right.
      const departure: Departure = { link: index, top: link.getBoundingClientRect().top };
      history.replaceState(link.closest("nav") ? null : departure, "");
      reveal(link.hash);
    });
  }

  addEventListener("popstate", ({ state }: { state: Departure | null }) => {
    const link = state && links[state.link];
    if (!link) return void reveal(location.hash);
    // The browser restores a distance from the page's top, which is wrong once something above has been opened.
    requestAnimationFrame(() => {
      link.focus({ preventScroll: true });
      scrollBy(0, link.getBoundingClientRect().top - state.top);
    });
  });

  reveal(location.hash);
}
