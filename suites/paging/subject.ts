import { UsageError } from "../../reports/usage-error.ts";
import type { Profile } from "../../spec/requirements.ts";
import type { Observations } from "../../spec/schemas/report.ts";
import { casesOf } from "../engine/cases.ts";
import { Executor } from "../engine/executor.ts";
import { Gate } from "../engine/gate.ts";
import { select } from "../engine/selection.ts";
import type { Attempt, OpenOptions, Pace, Subject } from "../engine/subject.ts";
import type { McpAddress } from "../targets/mcp/client.ts";
import { withPlaceholders } from "../targets/reader-folder.ts";
import { timeoutsAt } from "../targets/timeouts.ts";
import type { PagingCheck } from "./check.ts";
import { PAGING_CHECKS } from "./checks/index.ts";
import { Connection } from "./connection.ts";
import { PagingContext } from "./context.ts";
import { driverReader } from "./driver.ts";
import { Files, type Wanted } from "./files.ts";
import { type Conclusions, firstContact } from "./first-contact.ts";
import { PROBED } from "./probe-way.ts";
import { mcpReader, NoAnswer, type Reader } from "./reader.ts";
import type { PagesConfig } from "./settings.ts";

export function addressOf({ command, url, root, environment }: PagesConfig, folder: string, further = {}): McpAddress {
  if (command && url) throw new UsageError("Give either a command to launch or --url, not both.");
  if (command)
    return { command: withPlaceholders(command, { root: folder }), environment: { ...environment, ...further } };
  if (!url)
    throw new UsageError("There is no reader to test. Give -- COMMAND, --url, or a `pages` section in the config.");
  if (root === undefined) throw new UsageError("--url needs --root, a folder that the server can read.");
  return { url };
}

function filesOfRun({ seed, effort, replay, only }: OpenOptions & { only?: string }): Wanted[] {
  const checks = replay
    ? PAGING_CHECKS.filter(({ id }) => id === replay.check)
    : select(PAGING_CHECKS, ["paging"], { only }).checks;
  const ofChecks = ([...checks] as PagingCheck[]).flatMap((check) =>
    (replay ? [replay.given] : casesOf(check, seed, effort)).flatMap((given) => check.files(given as never)),
  );
  return [...Object.values(PROBED).map((recipe) => ({ recipe })), ...ofChecks];
}

/** A reader, as the engine's subject. */
export class PagingSubject implements Subject<PagingCheck> {
  readonly checks = PAGING_CHECKS;
  readonly profiles: Profile[] = ["paging"];
  private readonly gate = new Gate();
  private readonly executor: Executor<PagingContext>;

  private constructor(
    private readonly connection: Connection,
    private readonly conclusions: Conclusions,
    jobs = 1,
  ) {
    // A reader that sees no new file is started again for one, which would end the calls of other cases.
    this.executor = new Executor(connection.isFrozen ? 1 : jobs, () => new PagingContext(connection, conclusions.ways));
  }

  /** Rejects with a UsageError if the reader does not start, or first contact cannot tell how to call it. */
  static async open(settings: PagesConfig, options: OpenOptions): Promise<PagingSubject> {
    const { driver, tool, era } = settings;
    const { hungMs } = timeoutsAt(options.timeScale);
    const files = new Files(settings.root, settings.extension);
    const start = async (): Promise<Reader> => {
      if (driver) return driverReader(driver, files.folder.path, hungMs);
      const address = addressOf(settings, files.folder.path, options.environment);
      if (tool === undefined) throw new UsageError("Name the tool to test, with --tool.");
      return mcpReader(address, tool, hungMs, era);
    };
    let connection: Connection | undefined;
    try {
      for (const wanted of filesOfRun(options)) files.provide(wanted);
      connection = new Connection(files, await start(), start);
      return new PagingSubject(connection, await firstContact(connection, settings), options.jobs);
    } catch (error) {
      await (connection ?? files).close();
      throw error instanceof NoAnswer ? new UsageError(`A first, plain call got no answer. ${error.message}`) : error;
    }
  }

  inapplicable(check: PagingCheck): string | undefined {
    return check.inapplicable?.(this.conclusions.ways, this.connection);
  }

  pace(): Pace {
    return {};
  }

  /** What goes wrong beside other cases may be their doing, so it counts only if it goes wrong alone too. */
  async execute(check: PagingCheck, given: unknown, signal: AbortSignal): Promise<Attempt[]> {
    const execute = (): Promise<Attempt[]> => this.executor.execute(check, given, signal);
    if (this.executor.atOnce === 1) return execute();
    const attempts = await this.gate.shared(execute);
    return attempts.some((it) => it.findings.length > 0 || it.inconclusive) ? this.gate.alone(execute) : attempts;
  }

  observations(): Pick<Observations, "target" | "uncredited" | "resources"> {
    const { tool, transport } = this.connection.reader;
    const { inferred } = this.conclusions;
    return {
      target: { name: String(tool.name), version: "", transport, capabilities: [], inferred },
      uncredited: {},
      resources: {},
    };
  }

  async close(): Promise<void> {
    this.executor.close();
    await this.connection.close();
  }
}
