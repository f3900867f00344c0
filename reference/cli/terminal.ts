import { once } from "node:events";
import { log } from "../core/log.ts";

const BAR_WIDTH = 24;
const REDRAW_MS = 100;

/** Control characters as JSON escapes, so that a server's words or a file's name cannot steer the terminal. */
export const printable = (text: string): string =>
  text.replace(/\p{Cc}/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

export function say(message: string): void {
  log(printable(message));
}

export function fail(error: Error): never {
  say(`rangecheck-ref: ${error.message}`);
  process.exit(1);
}

/** Waits for a slow reader, so that what is not yet read does not pile up. */
export async function print(chunk: string | Uint8Array, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  if (!process.stdout.write(chunk)) await once(process.stdout, "drain", { signal });
}

/** While `work` runs, the first Ctrl-C or SIGTERM aborts its signal and does not end the process, so it can tidy up. */
export async function interruptible<Value>(work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
  const controller = new AbortController();
  const abort = (): void => controller.abort(new Error("Interrupted."));
  process.once("SIGINT", abort).once("SIGTERM", abort);
  return work(controller.signal).finally(() => process.off("SIGINT", abort).off("SIGTERM", abort));
}

/** Draws on a terminal, and nowhere else. */
export class ProgressBar {
  private drawnAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly stream: Pick<NodeJS.WriteStream, "isTTY" | "write">) {}

  show(completed: number, total: number): void {
    if (!this.stream.isTTY || (completed < total && performance.now() - this.drawnAt < REDRAW_MS)) return;
    this.drawnAt = performance.now();
    const bar = "#".repeat(Math.floor((BAR_WIDTH * completed) / total)).padEnd(BAR_WIDTH, ".");
    this.stream.write(`\r[${bar}] ${completed.toLocaleString("en")} of ${total.toLocaleString("en")} bytes`);
  }

  end(): void {
    if (this.drawnAt >= 0) this.stream.write("\n");
    this.drawnAt = Number.NEGATIVE_INFINITY;
  }
}
