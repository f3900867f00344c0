import { MIB } from "../../../../fixtures/generators/binary.ts";
import type { Fields } from "../../../../spec/judges/finding.ts";
import { isLast } from "../../../../spec/judges/history.ts";
import { TRANSFER_BUFFER_BYTES, TRANSFER_RECHECK_BYTES } from "../../../../spec/limits.ts";
import type { RequirementId } from "../../../../spec/requirements.ts";
import { Late } from "../../../engine/check.ts";
import { poll } from "../../../targets/clock.ts";
import { queuedFor } from "../../../targets/socket-queues.ts";
import type { CaseContext } from "../../case/context.ts";
import { assume, expectSuccess, WrongAnswer } from "../../case/expect.ts";
import type { TransferAnswer } from "../../history/transfer.ts";
import type { TransferBody } from "../../history/transfer-body.ts";

/** What the harness's own streams may have taken from the socket. */
const OWN_BUFFER_BYTES = MIB / 4;
/** Room for two further connections at the largest buffers that Linux gives them, as behind a proxy. */
const UNSEEN_BYTES = 32 * MIB;

/** The recorder holds the head and each byte to the artifact. This adds that the transfer was admitted and came to its end. */
export async function expectWhole(answer: TransferAnswer, requirement?: RequirementId): Promise<void> {
  expectSuccess(answer, requirement);
  const { body, step } = answer;
  const end = await body?.read();
  assume(!body?.isExcused, "a reader stalled for so long that the target could cut it off");
  if (end !== "cut off") return;
  const breach = { kind: "a body is cut off for no reason", expected: "the whole body", actual: "a broken connection" };
  throw new WrongAnswer({ ...breach, requirement, message: step.text() }, step);
}

/** The body of a transfer that a check makes on its way. */
export function bodyOf(answer: TransferAnswer): TransferBody {
  expectSuccess(answer, "transfer.bytes");
  assume(answer.body !== undefined, "a transfer has no body");
  return answer.body as TransferBody;
}

/** The most of a body that can have been admitted by now. */
export async function mostOnItsWay(context: CaseContext, { received, localPort }: TransferBody): Promise<number> {
  const { bytes, isAll } = await queuedFor(localPort, context.target.process?.tree);
  return (
    received + bytes + OWN_BUFFER_BYTES + TRANSFER_BUFFER_BYTES + TRANSFER_RECHECK_BYTES + (isAll ? 0 : UNSEEN_BYTES)
  );
}

export async function runOf(context: CaseContext, { actor, runId }: TransferAnswer): Promise<Fields[]> {
  assume(runId !== undefined, "the transfer does not name its run");
  return (await context.auditorOf(String(actor?.workspace))).events({ runId });
}

/** For a transfer that was broken off, whose last event follows promptly. */
export async function endedRunOf(context: CaseContext, answer: TransferAnswer): Promise<Fields[]> {
  let run: Fields[] = [];
  const hasEnded = async (): Promise<boolean> => {
    run = await runOf(context, answer);
    return run.some(isLast);
  };
  if (await poll(hasEnded, context.timeouts.promptlyMs, context.signal)) return run;
  const message = "the run of a transfer that was broken off does not end";
  throw new Late({ requirement: "transfer.outcome", message, expected: "failed", actual: "no last event" });
}
