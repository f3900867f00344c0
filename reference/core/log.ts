import { writeSync } from "node:fs";
import { inspect } from "node:util";

/** Drops a line that cannot be written, as on a full disk. Through `console`, that error would end the process. */
export function log(line: string, descriptor: 1 | 2 = 2): void {
  try {
    writeSync(descriptor, `${line}\n`);
  } catch {
    // There is nowhere left to report it.
  }
}

export const logError = (error: unknown): void => log(inspect(error));
