import { show } from "../../spec/judges/finding.ts";
import { parseContentRange } from "../../spec/judges/http/fields.ts";
import type { Range } from "../../spec/judges/piece.ts";
import { transferPath } from "../../spec/protocol.ts";
import type { Handle } from "../../spec/schemas/calls.ts";
import { ClientError } from "./errors.ts";
import type { Reader } from "./reader.ts";
import { type Streamed, stream } from "./transport.ts";

/** Gets the next bytes, which are not checked yet. They are lent until it returns, or its promise settles. */
export type Take = (bytes: Uint8Array) => unknown;

/** Where a body begins, which need not be where it was asked to. */
function startOf({ status, header }: Streamed, { artifact_sha256 }: Handle, asked: number): number {
  // A proxy may weaken the tag or drop it. The whole SHA-256 decides, and this only saves a useless download.
  if (header("etag")?.includes(artifact_sha256) === false)
    throw new ClientError("bad_answer", `a transfer's ETag is ${show(header("etag"))}`);
  const start = status === 200 ? 0 : parseContentRange(header("content-range"))?.first;
  if (start !== undefined && start <= asked) return start;
  throw new ClientError("bad_answer", `Content-Range is ${show(header("content-range"))}, for offset ${asked}`);
}

/**
 * Hands `take` the bytes of a range in order, each once, through as many requests and leases as that takes. Returns
 * false, with the range unfinished, if it comes to a lease that offers no transfer.
 */
export async function transfer(reader: Reader, { offset, length }: Range, take: Take): Promise<boolean> {
  const { connection, handle, session } = reader;
  const end = offset + length;
  let position = offset;

  async function receive(leaseId: string, signal: AbortSignal): Promise<void> {
    const range = `bytes=${position}-${end - 1}`;
    const headers: Record<string, string> = position > 0 || end < handle.byte_length ? { range } : {};
    await stream(connection, transferPath(leaseId), headers, signal, async (answer) => {
      let at = startOf(answer, handle, position);
      for await (const chunk of answer.body) {
        session.heard();
        const fresh = chunk.subarray(position - at, end - at);
        at += chunk.length;
        if (fresh.length === 0) continue;
        await take(fresh);
        position += fresh.length;
        if (position === end) return;
      }
      throw new ClientError("bad_answer", `a transfer ended at offset ${at}`);
    });
  }

  /** One that brought bytes has succeeded, however it ended, so that patience starts afresh. */
  async function attempt(): Promise<boolean> {
    const before = position;
    const lease = await reader.open();
    if (!lease.offersTransfer) return false;
    try {
      await reader.under(lease, () => session.watch((signal) => receive(lease.id, signal)));
    } catch (error) {
      if (position === before || !(error instanceof ClientError)) throw error;
    }
    return true;
  }

  while (position < end) if (!(await session.retry(attempt))) return false;
  return true;
}
