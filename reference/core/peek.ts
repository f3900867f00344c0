import { randomUUID } from "node:crypto";
import { PEEK_TTL_SECONDS } from "../../spec/limits.ts";
import type { Tool } from "../../spec/protocol.ts";
import type { Envelope, Input, Result } from "../../spec/schemas/calls.ts";
import type { Run } from "./ledger.ts";
import { Refusal } from "./refusal.ts";
import type { Runner } from "./runner.ts";
import type { Caller } from "./storage.ts";

/** The workflow: an open, a read and a close, each a run of its own. */
export class Workflows {
  constructor(private readonly runner: Runner) {}

  async peek(caller: Caller, { offset, length, ...handle }: Input<"peek">, run: Run): Promise<Result<"peek">> {
    const child = <T extends Tool>(tool: T, input: Input<T>): Promise<Envelope<T>> =>
      this.runner.run(caller, tool, input, run);
    const pins = { schema_version: 1, lease_id: randomUUID(), artifact_sha256: handle.artifact_sha256 } as const;
    const open = await child("open_read", { ...handle, ...pins, ttl_seconds: PEEK_TTL_SECONDS });
    // An open that was `unavailable` may have taken effect.
    if ("error" in open && open.error.code === "unavailable") await child("close_read", pins);
    dataOf(open);
    const read = await child("read_range", { ...pins, offset, length });
    const close = await child("close_read", pins);
    const data = dataOf(read);
    dataOf(close);
    return data;
  }
}

function dataOf<T extends Tool>(child: Envelope<T>): Result<T> {
  if ("error" in child) throw new Refusal(child.error.code, child.error.message);
  return child.data;
}
