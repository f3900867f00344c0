import { hash } from "node:crypto";
import { Refusal } from "../../core/refusal.ts";

/**
 * A cursor holds a byte offset and a page size, so it needs no state and works on any process. Its check sum catches
 * one that was mistyped, or that belongs to another output or search, which `scope` names.
 */
export function writeCursor(scope: string, offset: number, count = 0): string {
  const fields = `c${offset.toString(36)}_${count.toString(36)}`;
  return `${fields}_${hash("sha256", `${fields} ${scope}`, "base64url").replace(/[-_]/g, "").slice(0, 6)}`;
}

export function readCursor(scope: string, cursor: string): { offset: number; count: number } {
  const [offset = -1, count = -1] = cursor
    .slice(1)
    .split("_", 2)
    .map((field) => Number.parseInt(field, 36));
  if (offset >= 0 && count >= 0 && writeCursor(scope, offset, count) === cursor) return { offset, count };
  throw new Refusal(
    "invalid_input",
    "That cursor is not from this tool for this output. Copy it exactly, with the same output and any pattern, or leave it out.",
  );
}
