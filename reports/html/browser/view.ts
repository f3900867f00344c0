import { portableCodec } from "../../../spec/judges/portable-codec.ts";
import type { JudgedPiece, Judgement } from "../../../spec/judges/scenario.ts";
import { counted, number } from "../../text.ts";
import { byId, element } from "./dom.ts";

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

function showOutcomeBox(tone: string, title: string, ...parts: HTMLElement[]): void {
  const outcome = byId("outcome");
  outcome.className = tone;
  outcome.replaceChildren(element("strong", "", title), ...parts);
}

/** "Recorded" is always the hash that came with the bytes, and "Computed" the one that this browser made of them. */
function hashes(title: string, recorded: string, computed: string): HTMLElement {
  const row = (label: string, hash: string): HTMLElement[] => [
    element("dt", "note", label),
    element("dd", "", element("code", "", hash)),
  ];
  const rows = element("dl", "hashes", ...row("Recorded", recorded), ...row("Computed", computed));
  return element("div", "", element("p", "note", title), rows);
}

export const showPlaying = (): void => showOutcomeBox("quiet", "Checking each piece…");

export function showOutcome(judgement: Judgement, altered: boolean): void {
  const { artifact, kept, deliveries, sha256 = "none, since a range is missing" } = judgement;
  const [fault] = judgement.byteFindings;
  const refused = deliveries.filter((it) => it.kind === "piece").find(isRefused);
  const compared = refused
    ? hashes(
        `The SHA-256 of the range at offset ${number(refused.offset)}`,
        String(refused.result.range_sha256),
        portableCodec.sha256(portableCodec.decodeBase64(String(refused.result.data_base64)).bytes),
      )
    : hashes("The complete SHA-256", artifact?.artifact_sha256 ?? "none", sha256);
  const title = fault
    ? `✕ Refused: ${fault.message}.${altered ? " The flipped byte is in this view only." : ""}`
    : `✓ ${counted(kept, "range")} rebuild ${number(artifact?.byte_length ?? 0)} bytes, and the complete SHA-256 matches.`;
  showOutcomeBox(fault ? "bad" : "good", title, compared);
}
