import pLimit, { type LimitFunction } from "p-limit";
import { CHANGING, EMPTY, FILES, type ServedFile, SPARSE } from "../../fixtures/generators/served-files.ts";
import { UsageError } from "../../reports/usage-error.ts";
import { cut } from "../../spec/judges/finding.ts";
import type { RequirementId } from "../../spec/requirements.ts";
import { now } from "../targets/clock.ts";
import type { Feature } from "./check.ts";
import { Examiner } from "./examiner.ts";
import type { Origin } from "./origins/origin.ts";
import { RemoteFile } from "./remote-file.ts";
import { type Budget, Transport } from "./transport.ts";

const GENERATED = [...FILES, EMPTY, SPARSE, ...Object.values(CHANGING)];
const MODEST: Budget = { requests: 600, atOnce: 2, bytes: 2 ** 29 };
const MOST_SHOWN = 4_000;

/** What all the cases of a run share: the server, its files, and what has been seen so far. */
export class Site {
  readonly transport: Transport;
  readonly examiner: Examiner;
  /** The requirements whose situation has arisen. */
  readonly exercised = new Set<RequirementId>();
  /** What first contact found the server to offer. */
  features = new Set<Feature>();
  hasSentPartial = false;
  crashes = 0;
  private readonly files = new Map<string, RemoteFile>();
  private readonly turns = new Map<RemoteFile, LimitFunction>();

  constructor(
    readonly origin: Origin,
    readonly timeScale: number,
  ) {
    this.transport = new Transport(timeScale, origin.replace ? undefined : MODEST);
    this.examiner = new Examiner(origin, this.transport);
  }

  adopt(file: RemoteFile): RemoteFile {
    this.files.set(file.served.name, file);
    return file;
  }

  file(name: string): RemoteFile {
    const known = this.files.get(name);
    if (known) return known;
    const served = this.origin.replace && GENERATED.find((file) => file.name === name);
    if (!served)
      throw new UsageError(`The replay file is about ${name}, which this form of the command does not have.`);
    return this.adopt(new RemoteFile(served));
  }

  /** Gives one case at a time the use of a file that changes. */
  inTurn<Value>({ name }: ServedFile, work: (file: RemoteFile) => Promise<Value>): Promise<Value> {
    const file = this.file(name);
    const turn = this.turns.get(file) ?? pLimit(1);
    this.turns.set(file, turn);
    return turn(() => work(file));
  }

  /** Replaces a file by its next version. */
  async replace(file: RemoteFile, size: number): Promise<void> {
    const next = { ...file.served, size, version: (file.served.version ?? 0) + 1 };
    file.advance(next);
    await this.origin.replace?.(next);
    file.writtenAt = now();
  }

  /** A server's text as a report may hold it. */
  hide(text: string): string {
    return cut(this.origin.secrets.hide(text), MOST_SHOWN);
  }
}
