import fc from "fast-check";
import { unique } from "../../fixtures/generators/binary.ts";
import { UsageError } from "../../reports/usage-error.ts";
import type { Attempt } from "../engine/subject.ts";
import { within } from "../targets/deadline.ts";
import { withLog } from "../targets/ready-line.ts";
import type { Target } from "../targets/target.ts";
import { hold } from "./case/mid-pass.ts";
import { property, type ServerCheck } from "./check.ts";

/** What the first calls showed of the target. */
export interface TargetTraits {
  givesPath: boolean;
  givesStatus: boolean;
}

/** Nothing listening at the URL is a wrong attachment, not a failure of the target. */
export async function expectListening(target: Target, limitMs: number): Promise<void> {
  await within(limitMs, target.driver.call({ tool: "read_range", token: undefined, input: {} })).catch((error) => {
    if (["ECONNREFUSED", "ENOTFOUND"].includes(error?.code) && !target.process?.ending) {
      throw new UsageError(`The control API answers, but nothing listens at the target's url: ${error.message}`);
    }
  });
}

/** Tries each control call, and one open, read and close. Without these, no check could tell anything. */
export const firstCalls = (learn: (traits: TargetTraits) => void): ServerCheck =>
  property({
    id: "first-calls",
    covers: ["open.result"],
    given: fc.constant(null),
    async run(context) {
      const { driver } = context.target;
      const { owner, artifact, lease } = await context.leased(unique(20_000));
      const { reply } = await lease.mustRead();
      if (driver.tools?.includes("close_read") !== false) await lease.close();
      learn({ givesPath: artifact.file !== undefined, givesStatus: (reply?.status ?? reply?.isError) !== undefined });

      if (driver.hold) {
        const held = await hold(context, artifact);
        await held.waiting();
        await held.release();
      }
      if (driver.tamper && !artifact.file) await artifact.damage({ kind: "remove" }).then(() => artifact.repair());
      if (driver.recreate) await context.recreate();
      if (driver.changePolicy) await owner.changePolicy();
      if (driver.withdraw) await owner.withdraw();
    },
  });

export const firstPage: ServerCheck = property({
  id: "first-page",
  covers: ["page.shape"],
  given: fc.constant(null),
  async run(context) {
    await (await context.grant()).events({ ifRefused: "page.shape" });
  },
});

/** The failure of a first check, which then stands for all others. Trouble with the set-up is a wrong attachment. */
export function obstacleIn(attempts: Attempt[], { process }: Target): Attempt | undefined {
  const last = attempts.at(-1);
  const attempt = attempts.findLast((it) => it.stoppedBy) ?? attempts.findLast((it) => it.tentative && last?.lacking);
  const stoppedBy = attempt?.stoppedBy ?? attempt?.findings[0];
  if (attempt && stoppedBy) {
    const findings = attempt.findings.filter((it) => it === stoppedBy || it.requirement === "target.responsive");
    return { ...attempt, findings, stoppedBy, inconclusive: undefined, costly: true, firstContact: true };
  }
  if (!last?.inconclusive) return undefined;
  const message = `The target is not attached as spec/target.md says. ${last.inconclusive}`;
  throw new UsageError(process ? withLog(message, process.log()) : message);
}
