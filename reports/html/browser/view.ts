import type { JudgedPiece, Judgement } from "../../../spec/judges/scenario.ts";
import { counted, number, printable } from "../../text.ts";

export const byId = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;

export function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.map((child) => (typeof child === "string" ? printable(child) : child)));
  return made;
}

const isRefused = (piece: JudgedPiece): boolean => piece.findings.length > 0;

/** Shows the deliveries so far: on each range's tile, and in their order. */
export function showDeliveries(deliveries: Judgement["deliveries"], tiles: Map<number, HTMLElement>): void {
  const pieces = deliveries.filter((delivery) => delivery.kind === "piece");
  for (const [offset, tile] of tiles) {
    const own = pieces.filter((piece) => piece.offset === offset);
    const state = own.length === 0 ? "awaited" : own.some(isRefused) ? "refused" : "checked";
    const places = own.map((piece) => pieces.indexOf(piece) + 1).join("+");
    tile.className = `range ${{ awaited: "quiet", refused: "bad", checked: own.length > 1 ? "info" : "good" }[state]}`;
    tile.dataset.state = state;
    tile.setAttribute("aria-label", `Flip a byte at offset ${offset}: ${state}${places && `, delivery ${places}`}`);
    tile.replaceChildren(
      element("strong", "", state === "refused" ? "✕" : places || "·"),
      element("small", "", `${offset / 1024}K`),
    );
  }
  byId("deliveries").replaceChildren(
    ...deliveries.map((delivery) => {
      if (delivery.kind === "recreated") {
        return element(
          "li",
          "badge info",
          delivery.how === "restart" ? "↻ process restarted" : "↻ controller recreated",
        );
      }
      const tone = isRefused(delivery) ? "bad" : delivery.duplicate ? "info" : "good";
      const remarks = `${delivery.duplicate ? " duplicate" : ""}${isRefused(delivery) ? " refused" : ""}`;
      return element("li", `badge ${tone}`, `${delivery.offset / 1024}K${remarks}`);
    }),
  );
}

function showOutcomeBox(state: string, tone: string, title: string, rows: [string, string][]): void {
  const outcome = byId("outcome");
  outcome.dataset.state = state;
  outcome.className = tone;
  const lines = rows.map(([label, value]) =>
    element("p", "", element("span", "note", label), element("code", "", value)),
  );
  outcome.replaceChildren(element("strong", "", title), ...lines);
}

export const showPlaying = (): void => showOutcomeBox("playing", "quiet", "Checking each piece…", []);

export function showOutcome({ artifact, kept, sha256 = "", byteFindings: [fault] }: Judgement, altered: boolean): void {
  if (fault) {
    const whose = altered ? " The flipped byte is in this view only." : "";
    showOutcomeBox("refused", "bad", `✕ Refused: ${fault.message}.${whose}`, [
      ["Expected", fault.expected],
      ["Found", fault.actual],
    ]);
    return;
  }
  const title = `✓ ${counted(kept, "range")} rebuild ${number(artifact?.byte_length ?? 0)} bytes, and the complete SHA-256 matches.`;
  showOutcomeBox("matches", "good", title, [
    ["Recorded", artifact?.artifact_sha256 ?? ""],
    ["Computed", sha256],
  ]);
}
