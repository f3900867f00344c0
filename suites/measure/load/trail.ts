import { createHash } from "node:crypto";
import type { Fields } from "../../../spec/judges/finding.ts";
import { cursorOf } from "../../../spec/judges/history.ts";

/** A sequence of events, in constant memory: two trails are equal only if they saw the same ones in the same order. */
export class Trail {
  count = 0;
  cursor = 0;
  private readonly hash = createHash("sha256");

  add(event: Fields): void {
    this.count += 1;
    this.cursor = cursorOf(event);
    this.hash.update(`${this.cursor} ${event.event_id}\n`);
  }

  equals(other: Trail): boolean {
    return this.hash.copy().digest("hex") === other.hash.copy().digest("hex");
  }
}
