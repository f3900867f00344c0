import type { Target } from "../../targets/target.ts";
import type { CaseContext } from "../case/context.ts";
import type { Disruption } from "../history/operations.ts";
import { Meeting } from "./meeting.ts";

/** The processes that the programs of one case share. A restart is the dear step, so one serves them all. */
export class SharedTarget {
  readonly meeting: Meeting;
  replica?: Target;
  private starting?: Promise<void>;

  constructor(
    private readonly context: CaseContext,
    programs: number,
  ) {
    this.meeting = new Meeting(programs);
  }

  async startReplica(): Promise<void> {
    const { context } = this;
    if (!context.target.process || !context.settings.capabilities.includes("replicas")) return;
    this.starting ??= context.replica().then((replica) => {
      this.replica = replica;
    });
    await this.starting;
  }

  kills(wanted: Disruption): boolean {
    return wanted === "crash" && this.context.target.canRestart && this.context.settings.profiles.includes("crash");
  }

  /** Does the nearest thing that the target allows. */
  async disrupt(wanted: Disruption): Promise<void> {
    const { context } = this;
    const { canRestart, driver } = context.target;
    if (wanted === "recreate" || !canRestart) {
      if (driver.recreate || canRestart) await context.recreate();
    } else await context.restart(this.kills(wanted) ? "crash" : "restart");
    context.steps.add("ask again about all that was answered");
  }
}
