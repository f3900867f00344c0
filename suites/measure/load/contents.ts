import { hash, randomBytes } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

const MARK = /<load [0-9a-f]{32}>/g;

/** Bytes that repeat a mark of their own, so that any remnant of them can be found and told whose it is. */
export class Contents {
  readonly mark = `<load ${randomBytes(16).toString("hex")}>`;
  readonly sha256: string;

  constructor(readonly size: number) {
    this.sha256 = hash("sha256", this.bytes());
  }

  bytes(): Buffer {
    return Buffer.alloc(this.size, this.mark);
  }
}

export const marksIn = (bytes: Buffer): Set<string> => new Set(bytes.toString("latin1").match(MARK));

/** Gives the marks that a storage holds, each with one place where it does. */
export type Search = () => Promise<Map<string, string>>;

/** Looks in every file, the database and its journal included. */
export const searchDirectory =
  (directory: string): Search =>
  async () => {
    const found = new Map<string, string>();
    for (const name of await readdir(directory, { recursive: true })) {
      const bytes = await readFile(join(directory, name)).catch((error) => {
        if (error.code !== "EISDIR" && error.code !== "ENOENT") throw error;
        return Buffer.alloc(0);
      });
      for (const mark of marksIn(bytes)) found.set(mark, name);
    }
    return found;
  };
