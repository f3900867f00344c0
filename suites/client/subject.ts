import { availableParallelism } from "node:os";
import { basename } from "node:path";
import pLimit from "p-limit";
import { cut } from "../../spec/judges/finding.ts";
import type { Profile } from "../../spec/requirements.ts";
import type { Observations } from "../../spec/schemas/report.ts";
import { Executor } from "../engine/executor.ts";
import type { Attempt, Pace, Subject } from "../engine/subject.ts";
import { OTHER_LOCALE, OTHER_ZONE } from "../targets/environment/region.ts";
import type { ClientCheck } from "./check.ts";
import { FIRST_DOWNLOAD } from "./checks/finishes.ts";
import { FIRST_OFFER } from "./checks/transfer.ts";
import { ClientContext, type RunSettings } from "./context.ts";

/** Most cases mostly wait. */
const CASES_FOR_EACH_JOB = 14;

export interface ClientOptions {
  jobs?: number;
  timeScale: number;
  effort: number;
  replay?: string;
  /** What the reports call it, if not its command. */
  described?: { name: string; version: string; is_reference: boolean };
}

/** A client's command, as the engine's subject. */
export class ClientSubject implements Subject<ClientCheck> {
  readonly profiles: Profile[] = ["client"];
  private readonly executor: Executor<ClientContext>;
  private readonly settings: RunSettings;
  /** The failure of a plain download, which every other case would only repeat. */
  private blocked?: Attempt;

  private constructor(
    readonly checks: ClientCheck[],
    private readonly command: string[],
    private readonly options: ClientOptions,
  ) {
    const { jobs = availableParallelism(), timeScale } = options;
    // A saved case is run whatever effort it took to find it.
    const effort = options.replay === undefined ? options.effort : Infinity;
    this.settings = { command, timeScale, effort, starting: pLimit(jobs), region: { ...OTHER_ZONE, ...OTHER_LOCALE } };
    const atOnce = options.jobs === 1 ? 1 : Math.min(jobs, 4) * CASES_FOR_EACH_JOB;
    this.executor = new Executor(atOnce, (alone, signal) => new ClientContext(this.settings, alone, signal));
  }

  /** Rejects with a UsageError if the command cannot be started. */
  static async open(checks: ClientCheck[], command: string[], options: ClientOptions): Promise<ClientSubject> {
    const subject = new ClientSubject(checks, command, options);
    const download = async (): Promise<Attempt | undefined> =>
      (await subject.execute(FIRST_DOWNLOAD, null, new AbortController().signal)).at(-1);
    let first = await download();
    // A command that exits before its first call may be one that needs its locale to be installed.
    if (first?.stoppedBy && !first.costly && !subject.settings.hasCalled) {
      subject.settings.region = OTHER_ZONE;
      first = await download();
    }
    if (first?.stoppedBy) subject.blocked = { ...first, costly: true, firstContact: true };
    else await subject.execute(FIRST_OFFER, null, new AbortController().signal);
    return subject;
  }

  inapplicable(check: ClientCheck): string | undefined {
    return check.lack?.(this.settings);
  }

  pace(): Pace {
    return { atOnce: this.executor.atOnce };
  }

  async execute(check: ClientCheck, given: unknown, signal: AbortSignal): Promise<Attempt[]> {
    return this.blocked ? [this.blocked] : this.executor.execute(check, given, signal);
  }

  observations(): Pick<Observations, "target" | "uncredited" | "resources"> {
    const name = cut(this.command.map((word) => basename(word)).join(" "), 80);
    const target = { name, version: "", ...this.options.described, transport: "http", capabilities: [] };
    return { target, uncredited: {}, resources: {} };
  }

  async close(): Promise<void> {
    this.executor.close();
  }
}
