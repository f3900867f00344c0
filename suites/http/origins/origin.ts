import type { ServedFile } from "../../../fixtures/generators/served-files.ts";
import type { Address } from "../connection.ts";
import type { Secrets } from "./secrets.ts";

/** How a process ended, and the end of what it printed. */
export interface Crash {
  ending: string;
  log: string;
}

/** Words of a shell script that shows a failure without rangecheck. */
export interface Staging {
  /** Sets `$file`, where there is one, writes it, and has it served. */
  before: string[];
  /** The file's URL, quoted. */
  url: string;
  /** What has a new `$file` served. */
  afterChange?: string[];
  after?: string[];
}

/** The server under test, in whichever way it was attached. */
export interface Origin {
  readonly name: string;
  readonly secrets: Secrets;
  /** Whether it has the sparse file. */
  readonly hasSparse: boolean;
  addressOf(file: ServedFile): Promise<Address>;
  /** Absent where the harness may not write. */
  replace?(file: ServedFile): Promise<void>;
  /** Starts a launched server again if it has ended, or ends within `waitMs`. */
  revive?(waitMs: number): Promise<Crash | undefined>;
  log?(): string;
  stage(file: ServedFile): Staging;
  close(): Promise<void>;
}

/** shell-quote would put a backslash before each colon and comma, which makes a header or a URL hard to read. */
export const singleQuoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
