import { judgeScenario } from "../../../spec/judges/scenario.ts";
import type { Delivery } from "../../../spec/schemas/evidence.ts";
import { byId, element } from "./dom.ts";
import { flipped } from "./flip.ts";
import { showDeliveries, showOutcome, showPlaying } from "./view.ts";

const STEP_MS = 110;

/** Judges the retained deliveries in this browser, and again whenever the reader flips a byte. */
export function startReplay(retained: Delivery[]): void {
  const offsets = [...new Set(retained.flatMap((it) => (it.kind === "piece" ? [it.offset] : [])))].sort(
    (a, b) => a - b,
  );
  const tiles = new Map(offsets.map((offset) => [offset, element("button", "range")]));
  const flips = new Set<number>();
  const forge = byId<HTMLInputElement>("forge");
  let timer: number | undefined;

  function play(animated: boolean): void {
    clearTimeout(timer);
    const deliveries = retained.map((it) =>
      it.kind === "piece" && flips.has(it.offset) ? flipped(it, forge.checked) : it,
    );
    const judgement = judgeScenario({ deliveries, ledgers: [] });
    for (const [offset, tile] of tiles) tile.setAttribute("aria-pressed", String(flips.has(offset)));
    const step = (count: number): void => {
      showDeliveries(judgement.deliveries.slice(0, count), tiles);
      if (count < deliveries.length) timer = window.setTimeout(step, STEP_MS, count + 1);
      else showOutcome(judgement, flips.size > 0);
    };
    if (animated) showPlaying();
    step(animated ? 0 : deliveries.length);
  }

  function judgeAgain(): void {
    play(false);
    byId("outcome").scrollIntoView({ block: "nearest" });
  }

  function toggle(offset: number | undefined): void {
    if (offset !== undefined && !flips.delete(offset)) flips.add(offset);
    judgeAgain();
  }

  for (const [offset, tile] of tiles) tile.addEventListener("click", () => toggle(offset));
  byId("ranges").append(...tiles.values());
  byId("play").addEventListener("click", () => play(true));
  byId("flip").addEventListener("click", () => {
    const intact = offsets.filter((offset) => !flips.has(offset));
    toggle(intact[intact.length >> 1]);
  });
  byId("restore").addEventListener("click", () => {
    flips.clear();
    forge.checked = false;
    judgeAgain();
  });
  forge.addEventListener("change", judgeAgain);
  play(false);

  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const firstSight = new IntersectionObserver((entries) => {
    if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
    firstSight.disconnect();
    if (flips.size === 0) play(true);
  });
  firstSight.observe(byId("ranges"));
}
