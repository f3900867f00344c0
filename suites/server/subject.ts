import { LARGE_BYTES } from "../../fixtures/generators/binary.ts";
import { type Profile, requirement, SERVER_PROFILES } from "../../spec/requirements.ts";
import type { Observations } from "../../spec/schemas/report.ts";
import { inRounds, type Round } from "../engine/rounds.ts";
import type { Attempt, Pace, Subject } from "../engine/subject.ts";
import { now, StallWatch } from "../targets/clock.ts";
import { within } from "../targets/deadline.ts";
import type { Driver } from "../targets/driver.ts";
import { MarkedFiles } from "../targets/marked-files.ts";
import { isReference } from "../targets/reference-command.ts";
import { sharedShortage } from "../targets/shortage.ts";
import { type Attachment, Target } from "../targets/target.ts";
import { timeoutsAt } from "../targets/timeouts.ts";
import { attemptCase, type CaseTry } from "./attempt.ts";
import { unmeasured } from "./case/cost.ts";
import type { RunSettings } from "./case/settings.ts";
import type { Condition, ServerCheck } from "./check.ts";
import { expectListening, firstCalls, firstPage, obstacleIn, type TargetTraits } from "./first-contact.ts";
import type { McpOffer } from "./history/judge-mcp.ts";
import { LeakFinder } from "./history/leaks.ts";
import { RecentIds } from "./history/recent-ids.ts";
import { hookProbes } from "./hook-probes.ts";
import { firstListing } from "./mcp-contact.ts";
import { profilesToTest, unmetInEnvironment } from "./profiles.ts";
import { type Queue, Scheduler } from "./scheduler.ts";
import { Supervisor } from "./supervisor.ts";

/** The first rush of a run is often all that was in a case's way, so its second try is not alone yet. */
const ROUNDS = { most: 4, aloneFrom: 3 };
/** Each further hang would cost its wait again, and the verdict is long settled. */
const MOST_HANGS = 6;
const SLOW_CASE_MS = 1_000;
const CASES_AT_ONCE = 4;
const TIMED_CASES_AT_ONCE = 8;
const PROGRAMS_AT_ONCE = 20;
const CASES_BY_RESTART = 2;

export interface ServerSubjectOptions {
  profiles?: Profile[];
  jobs?: number;
  effort: number;
  timeScale: number;
}

type Described = Awaited<ReturnType<Driver["describe"]>>;

function yieldsOf({ cost = [] }: ServerCheck): number {
  if (cost.includes("time")) return 0;
  return cost.includes("much work") ? 3 : cost.includes("stream") ? 1 : 0;
}

/** A server under test: it gives each case a place to run, and tells a target's faults from a busy machine's. */
export class ServerSubject implements Subject<ServerCheck> {
  readonly profiles: Profile[];
  private readonly settings: RunSettings;
  private readonly scheduler: Scheduler;
  private readonly stalls = new StallWatch();
  private traits?: TargetTraits;
  /** A failure of first contact, which stands for every check of these profiles. */
  private blocked?: { profiles: Profile[]; attempt: Attempt };
  private hangs = 0;

  private constructor(
    readonly checks: ServerCheck[],
    private readonly target: Target,
    private readonly described: Described,
    private readonly attachment: Attachment,
    { profiles, jobs, effort, timeScale }: ServerSubjectOptions,
  ) {
    const timeouts = timeoutsAt(timeScale);
    const runIds = new RecentIds();
    this.profiles = profilesToTest(target, described.profiles, profiles);
    this.settings = {
      profiles: this.profiles,
      capabilities: described.capabilities ?? [],
      effort,
      timeouts,
      maxArtifactBytes: described.max_artifact_bytes,
      resources: unmeasured(),
      ledgerAnswers: false,
      leaks: new LeakFinder(),
      markedFiles: new MarkedFiles(),
      retries: { unavailable: 0, dropped: 0 },
      hooks: {},
      slowestRestartMs: 0,
      isNewRunId: (runId, of) => runIds.isNew(runId, of.state),
    };
    const startCopy = async (): Promise<Supervisor> => new Supervisor(await target.copy(), timeouts);
    this.scheduler = new Scheduler(
      new Supervisor(target, timeouts),
      jobs,
      target.process && this.declares("copies") ? startCopy : undefined,
    );
  }

  static async open(
    checks: ServerCheck[],
    attachment: Attachment,
    options: ServerSubjectOptions,
  ): Promise<ServerSubject> {
    const target = await Target.start(attachment, options.timeScale);
    try {
      const { hungMs, promptlyMs } = timeoutsAt(options.timeScale);
      const subject = new ServerSubject(
        checks,
        target,
        await within(hungMs, target.driver.describe()),
        attachment,
        options,
      );
      await expectListening(target, promptlyMs);
      await subject.makeFirstContact();
      return subject;
    } catch (error) {
      await target.close();
      throw error;
    }
  }

  inapplicable({ requires = [] }: ServerCheck): string | undefined {
    const { givesPath = true, givesStatus = true } = this.traits ?? {};
    const unmet: Partial<Record<Condition, string | false>> = {
      hold: this.settings.hooks.holdFault ?? (!this.target.driver.hold && "the target does not declare hold"),
      path: !givesPath && "the target gives no path of a file that the harness can write",
      "raw HTTP": !this.target.driver.post && "calls are not HTTP bodies on this transport",
      status: !givesStatus && "answers have no status on this transport",
      replicas: !this.declares("replicas") && "the target does not declare replicas",
      restart: !this.target.canRestart && "the harness cannot restart the target",
      "large artifacts":
        this.settings.maxArtifactBytes < LARGE_BYTES &&
        "the target's largest artifact fits in what a connection may hold",
      ledger: !this.profiles.includes("ledger") && "the ledger profile is not claimed",
      "no ledger": this.profiles.includes("ledger") && "the ledger profile is claimed",
      "tools/list": !this.target.driver.listTools && "calls are not MCP's, or the driver has no listTools",
      "MCP endpoint": !this.target.driver.officialClient && "calls do not go to /mcp",
    };
    return requires
      .map((it) => unmet[it] ?? unmetInEnvironment(it, this.target, this.profiles, this.described.profiles))
      .find((reason): reason is string => Boolean(reason));
  }

  pace(check: ServerCheck): Pace {
    const { cost = [] } = check;
    const queue = this.queueOf(check);
    if (queue === "alone") return { most: 1 };
    if (cost.includes("recreate") && !this.target.driver.recreate) return { most: CASES_BY_RESTART };
    // Checks with more cases run more at once, so that none is left to finish on an idle machine.
    const atOnce = CASES_AT_ONCE + Math.floor((check.examples?.length ?? 0) / CASES_AT_ONCE);
    if (queue === "own") return { atOnce: check.exploratory ? 2 : 1 };
    return { atOnce: check.exploratory ? PROGRAMS_AT_ONCE : cost.includes("time") ? TIMED_CASES_AT_ONCE : atOnce };
  }

  /** Over MCP a case runs in each era that the server offers, and is reached only if it is reached in all. */
  async execute(check: ServerCheck, given: unknown, signal: AbortSignal): Promise<Attempt[]> {
    const revisions = [...(this.settings.mcp?.keys() ?? [undefined])];
    const tries = await Promise.all(revisions.map((revision) => this.executeIn(revision, check, given, signal)));
    const weightOf = (attempts: Attempt[]): number => {
      const { stoppedBy, inconclusive, costly } = attempts.at(-1) ?? {};
      return (stoppedBy ? 4 : 0) + (inconclusive ? 2 : 0) + (costly ? 1 : 0);
    };
    return tries.sort((a, b) => weightOf(a) - weightOf(b)).flat();
  }

  private async executeIn(
    revision: string | undefined,
    check: ServerCheck,
    given: unknown,
    signal: AbortSignal,
  ): Promise<Attempt[]> {
    const { blocked } = this;
    if (blocked && check.covers.every((id) => blocked.profiles.includes(requirement(id).profile)))
      return [blocked.attempt];

    return inRounds(ROUNDS, (round, alone) =>
      this.scheduler.run(alone ? "alone" : this.queueOf(check), yieldsOf(check), (on) =>
        this.attemptOn(on, { check, given, round, revision }, signal),
      ),
    );
  }

  observations(): Pick<Observations, "target" | "uncredited" | "resources" | "retries"> {
    const { name, version, commit, capabilities = [] } = this.described;
    const revisions = [...(this.settings.mcp?.keys() ?? [])].join(" and ");
    const transport = revisions ? `${this.attachment.transport} ${revisions}` : this.attachment.transport;
    return {
      target: {
        name,
        version: String(version),
        commit: commit ?? undefined,
        is_reference: isReference(this.attachment.command) || undefined,
        transport,
        capabilities,
      },
      uncredited: this.target.driver.uncredited ?? {},
      resources: this.settings.resources,
      retries: this.settings.retries,
    };
  }

  async close(): Promise<void> {
    this.stalls.stop();
    await this.scheduler.close();
  }

  private declares(capability: string): boolean {
    return this.settings.capabilities.includes(capability);
  }

  private queueOf({ cost = [] }: ServerCheck): Queue {
    const canHold = this.target.driver.hold && !this.settings.hooks.holdFault;
    if (cost.includes("quiet") || (cost.includes("mid-pass") && !canHold)) return "alone";
    if (cost.includes("mid-transfer") && !this.settings.hooks.holdsTransfers) return "alone";
    if (cost.includes("own start")) return this.declares("copies") ? "waiting" : "alone";
    if (cost.includes("process") || cost.includes("recreate")) return "own";
    return cost.includes("time") || cost.includes("stream") ? "waiting" : "shared";
  }

  private async attemptOn(on: Supervisor, caseTry: CaseTry, signal: AbortSignal): Promise<Round | undefined> {
    if (signal.aborted) return undefined;
    const startedAt = now();
    const result = await attemptCase(caseTry, on, this.settings, signal);
    const stalled = this.stalls.stalledSince(startedAt);
    const { findings, inconclusive, lacking } = result.attempt;
    const shortage = on.target.process && (findings.length > 0 || (inconclusive && !lacking)) && sharedShortage();
    if (shortage) throw shortage;
    if (result.spoiled) await this.scheduler.discardState(on);
    // Overload that the suite's own load caused is no hang, so `unavailable` counts only on a second try.
    const hung = result.trouble === "hung" ? result.collapse : result.trouble === "unavailable" && caseTry.round > 1;
    if (hung && !stalled) {
      // A target that has hung once is given less time from then on.
      const { timeouts } = this.settings;
      timeouts.hungMs = Math.min(timeouts.hungMs, timeouts.promptlyMs);
      timeouts.unavailableMs = Math.min(timeouts.unavailableMs, timeouts.liveEventMs);
      if (++this.hangs >= MOST_HANGS) this.scheduler.main.lost ??= `the target hung ${MOST_HANGS} times`;
    }
    if (signal.aborted) return undefined;
    const { attempt, doubtful, collapse } = result;
    const costly = doubtful || (lacking && now() - startedAt > SLOW_CASE_MS);
    // A collapse counts whichever case caused it, unless the hang may have been this machine's.
    const certain = collapse && !(stalled && result.trouble === "hung") ? [collapse] : [];
    return {
      attempt: { ...attempt, costly },
      unconfirmed: doubtful ? { findings: certain, tentative: true } : undefined,
      stalled,
    };
  }

  private async makeFirstContact(): Promise<void> {
    const blocks = async (check: ServerCheck, profiles: Profile[]): Promise<boolean> => {
      const attempt = obstacleIn(await this.execute(check, null, new AbortController().signal), this.target);
      this.blocked = attempt && { profiles, attempt };
      return attempt !== undefined;
    };
    const learn = (traits: TargetTraits): void => {
      this.traits = traits;
    };
    const learnOffer = (offer: McpOffer): void => {
      this.settings.mcp = offer;
    };
    const { mcpRevisions, listTools } = this.target.driver;
    if ((mcpRevisions || listTools) && (await blocks(firstListing(learnOffer), [...SERVER_PROFILES]))) return;
    if (await blocks(firstCalls(learn), [...SERVER_PROFILES])) return;
    const readsLedger = this.profiles.includes("ledger") && this.target.driver.page !== undefined;
    this.settings.ledgerAnswers = !readsLedger || !(await blocks(firstPage, ["ledger"]));
    // What else goes wrong in the probes is for the checks to find.
    await this.execute(hookProbes(this.settings.hooks), null, new AbortController().signal);
  }
}
