import { type Profile, requirement, SERVER_PROFILES } from "../../spec/requirements.ts";
import type { Observations } from "../../spec/schemas/report.ts";
import type { Attempt, Pace, Subject } from "../engine/subject.ts";
import { now, StallWatch } from "../harness/clock.ts";
import { within } from "../harness/deadline.ts";
import type { Driver } from "../harness/driver.ts";
import { patienceAt } from "../harness/patience.ts";
import { type Attachment, Target } from "../harness/target.ts";
import { unmeasured } from "../world/cost.ts";
import { LeakFinder } from "../world/leaks.ts";
import type { Setting } from "../world/world.ts";
import { type Acquaintance, expectListening, firstCalls, firstPage, obstacleIn } from "./first-contact.ts";
import { type Lane, Lanes } from "./lanes.ts";
import { type Performance, perform, type Turn } from "./perform.ts";
import { RecentIds } from "./recent-ids.ts";
import type { Need, ServerCheck } from "./server-check.ts";
import { Supervisor } from "./supervisor.ts";

const MOST_ROUNDS = 4;
/** Each further hang would cost its wait again, and the verdict is long settled. */
const MOST_HANGS = 6;
const SLOW_CASE_MS = 1_000;
const CASES_AT_ONCE = 3;
const TIMED_CASES_AT_ONCE = 8;
const CASES_BY_RESTART = 2;

export interface StageOptions {
  profiles?: Profile[];
  jobs?: number;
  effort: number;
  timeScale: number;
}

type Timed = Performance & { ms: number; stalled: boolean };
type Described = Awaited<ReturnType<Driver["describe"]>>;

function yieldsOf({ needs = [] }: ServerCheck): number {
  if (needs.includes("time")) return 0;
  return needs.includes("much work") ? 3 : needs.includes("stream") ? 1 : 0;
}

/** A server under test: it gives each case a place to run, and tells a target's faults from a busy machine's. */
export class Stage implements Subject<ServerCheck> {
  readonly profiles: Profile[];
  private readonly setting: Setting;
  private readonly lanes: Lanes;
  private readonly stalls = new StallWatch();
  private acquaintance?: Acquaintance;
  /** A failure of first contact, which stands for every check of these profiles. */
  private blocked?: { profiles: Profile[]; attempt: Attempt };
  private hangs = 0;

  private constructor(
    readonly checks: ServerCheck[],
    private readonly target: Target,
    private readonly described: Described,
    private readonly transport: string,
    { profiles, jobs, effort, timeScale }: StageOptions,
  ) {
    const patience = patienceAt(timeScale);
    const runIds = new RecentIds();
    this.profiles = profiles ?? SERVER_PROFILES.filter((profile) => profile !== "crash" || target.canRestart);
    this.setting = {
      profiles: this.profiles,
      effort,
      patience,
      maxArtifactBytes: described.max_artifact_bytes,
      resources: unmeasured(),
      ledgerAnswers: false,
      leaks: new LeakFinder(),
      isNewRunId: (runId, of) => runIds.isNew(runId, of.state),
    };
    const startCopy = async (): Promise<Supervisor> => new Supervisor(await target.copy(), patience);
    this.lanes = new Lanes(
      new Supervisor(target, patience),
      jobs,
      target.process && this.declares("copies") ? startCopy : undefined,
    );
  }

  static async open(checks: ServerCheck[], attachment: Attachment, options: StageOptions): Promise<Stage> {
    const target = await Target.start(attachment, options.timeScale);
    try {
      const { hungMs, promptlyMs } = patienceAt(options.timeScale);
      const stage = new Stage(
        checks,
        target,
        await within(hungMs, target.driver.describe()),
        attachment.transport,
        options,
      );
      await expectListening(target, promptlyMs);
      await stage.makeFirstContact();
      return stage;
    } catch (error) {
      await target.close();
      throw error;
    }
  }

  inapplicable({ needs = [] }: ServerCheck): string | undefined {
    const { givesPath = true, givesStatus = true } = this.acquaintance ?? {};
    const unmet: Partial<Record<Need, string | false>> = {
      hold: !this.target.driver.hold && "the target does not declare hold",
      path: !givesPath && "the target gives no path of a file that the harness can write",
      "raw HTTP": !this.target.driver.post && "calls are not HTTP bodies on this transport",
      status: !givesStatus && "answers have no status on this transport",
      replicas: !this.declares("replicas") && "the target does not declare replicas",
      ledger: !this.profiles.includes("ledger") && "the ledger profile is not claimed",
    };
    return needs.map((need) => unmet[need]).find((reason): reason is string => Boolean(reason));
  }

  pace(check: ServerCheck): Pace {
    const { needs = [] } = check;
    const lane = this.laneOf(check);
    if (lane === "alone") return { most: needs.includes("time") ? 1 : (check.examples?.length ?? 1) };
    if (needs.includes("recreate") && !this.target.driver.recreate) return { most: CASES_BY_RESTART };
    // Checks with more cases run more at once, so that none is left to finish on an idle machine.
    const atOnce = CASES_AT_ONCE + Math.floor((check.examples?.length ?? 0) / CASES_AT_ONCE ** 2);
    return lane === "own" ? {} : { atOnce: needs.includes("time") ? TIMED_CASES_AT_ONCE : atOnce };
  }

  async execute(check: ServerCheck, given: unknown, signal: AbortSignal): Promise<Attempt[]> {
    const { blocked } = this;
    if (blocked && check.covers.every((id) => blocked.profiles.includes(requirement(id).profile)))
      return [blocked.attempt];

    const attempts: Attempt[] = [];
    let lane = this.laneOf(check);
    for (let round = 1, suspected = false; round <= MOST_ROUNDS; round++) {
      const result = await this.lanes.run(lane, yieldsOf(check), (on) =>
        this.performOn(on, { check, given, round }, signal),
      );
      if (!result) break;
      const { attempt, doubtful, collapse, stalled } = result;
      if (doubtful && (stalled || !suspected)) {
        const findings = collapse && !(stalled && result.trouble === "hung") ? [collapse] : [];
        attempts.push({
          ...attempt,
          findings,
          stoppedBy: undefined,
          tentative: true,
          inconclusive: "the machine stalled whenever it was tried",
        });
        suspected = true;
        lane = "alone";
      } else {
        attempts.push({ ...attempt, costly: doubtful || (attempt.lacking && result.ms > SLOW_CASE_MS) });
        if (!attempt.inconclusive || attempt.lacking) break;
        // The first rush of a run is often all that was in its way.
        if (round > 1) lane = "alone";
      }
    }
    return attempts;
  }

  observations(): Pick<Observations, "target" | "uncredited" | "resources"> {
    const { name, version, commit, capabilities = [] } = this.described;
    return {
      target: { name, version: String(version), commit: commit ?? undefined, transport: this.transport, capabilities },
      uncredited: this.target.driver.uncredited ?? {},
      resources: this.setting.resources,
    };
  }

  async close(): Promise<void> {
    this.stalls.stop();
    await this.lanes.close();
  }

  private declares(capability: string): boolean {
    return this.described.capabilities?.includes(capability) ?? false;
  }

  private laneOf({ needs = [] }: ServerCheck): Lane {
    if (needs.includes("mid-pass") && !this.target.driver.hold) return "alone";
    if (needs.includes("process") || needs.includes("recreate")) return "own";
    return needs.includes("time") || needs.includes("stream") ? "waiting" : "shared";
  }

  private async performOn(on: Supervisor, turn: Turn, signal: AbortSignal): Promise<Timed | undefined> {
    if (signal.aborted) return undefined;
    const startedAt = now();
    const result = await perform(turn, on, this.setting, signal);
    const stalled = this.stalls.stalledSince(startedAt);
    if (result.spoiled) await this.lanes.discardState(on);
    // Overload that the suite's own load caused is no hang, so `unavailable` counts only on a second try.
    const hung = result.trouble === "hung" ? result.collapse : result.trouble === "unavailable" && turn.round > 1;
    if (hung && !stalled) {
      // A target that has hung once is given less time from then on.
      const { patience } = this.setting;
      patience.hungMs = Math.min(patience.hungMs, patience.promptlyMs);
      patience.unavailableMs = Math.min(patience.unavailableMs, patience.liveEventMs);
      if (++this.hangs >= MOST_HANGS) this.lanes.main.lost ??= `the target hung ${MOST_HANGS} times`;
    }
    return signal.aborted ? undefined : { ...result, stalled, ms: now() - startedAt };
  }

  private async makeFirstContact(): Promise<void> {
    const blocks = async (check: ServerCheck, profiles: Profile[]): Promise<boolean> => {
      const attempt = obstacleIn(await this.execute(check, null, new AbortController().signal), this.target);
      this.blocked = attempt && { profiles, attempt };
      return attempt !== undefined;
    };
    const learn = (acquaintance: Acquaintance): void => {
      this.acquaintance = acquaintance;
    };
    if (await blocks(firstCalls(learn), [...SERVER_PROFILES])) return;
    const readsLedger = this.profiles.includes("ledger") && this.target.driver.page !== undefined;
    this.setting.ledgerAnswers = !readsLedger || !(await blocks(firstPage, ["ledger"]));
  }
}
