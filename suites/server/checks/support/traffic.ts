import fc from "fast-check";
import { unique } from "../../../../fixtures/generators/binary.ts";
import { flip } from "../../../../fixtures/generators/damage.ts";
import { at } from "../../../../fixtures/generators/ranges.ts";
import type { Lease } from "../../case/caller.ts";
import type { Answer } from "../../history/answer.ts";
import { namesOf, wrongPin } from "./shapes.ts";

/** Calls that leave the lease usable. Checks of the ledger make them to have events, whatever the answers are. */
const CALLS = {
  read: (lease) => lease.read(at(0, 100)),
  "read at the end": (lease) => lease.read(at(lease.artifact.size, 1)),
  "read past the end": (lease) => lease.read(at(lease.artifact.size + 1, 1)),
  "read of an unknown lease": (lease) => lease.caller.lease(lease.artifact).read(),
  "read with a wrong hash": (lease) => lease.read(undefined, wrongPin(lease.artifact)),
  "malformed read": (lease) => lease.read(undefined, { length: 0 }),
  open: (lease) => lease.caller.lease(lease.artifact).open(),
  "retried open": (lease) => lease.open(),
  "refused open": (lease) => lease.caller.lease(lease.artifact).open({ byte_length: lease.artifact.size + 1 }),
  "refused close": (lease) => lease.caller.lease(lease.artifact).close(),
  close: async (lease) => (await lease.caller.open(lease.artifact)).close(),
  peek: (lease) => lease.call(lease.caller.context.offered("peek"), at(0, 100)),
  "refused peek": (lease) => lease.call(lease.caller.context.offered("peek"), at(lease.artifact.size + 1, 1)),
} satisfies Record<string, (lease: Lease) => Promise<Answer>>;

async function onOwnArtifact(
  lease: Lease,
  act: (own: Lease) => Promise<unknown>,
  caller = lease.caller,
): Promise<Answer> {
  const own = await caller.open(await caller.retain(unique(70_000)));
  await act(own);
  return own.read(at(0, 100));
}

/** Calls that need more set-up. */
const MISHAPS = {
  "read of a damaged source": (lease) => onOwnArtifact(lease, (own) => own.artifact.damage(flip(69_000))),
  "read of a grown source": (lease) => onOwnArtifact(lease, (own) => own.artifact.damage({ kind: "grow", by: 100 })),
  "read of a missing source": (lease) => onOwnArtifact(lease, (own) => own.artifact.damage({ kind: "remove" })),
  "read on a closed lease": (lease) => onOwnArtifact(lease, (own) => own.close()),
  "read after a withdrawal": async (lease) =>
    onOwnArtifact(lease, (own) => own.caller.withdraw(), await lease.caller.colleague()),
  "read by a colleague": async (lease) => lease.by(await lease.caller.colleague()).read(),
  "read from another workspace": async (lease) => lease.by(await lease.caller.namesake()).read(),
  "read with no token": (lease) => lease.by(lease.caller.withForgedToken(undefined, "no token")).read(),
} satisfies Record<string, (lease: Lease) => Promise<Answer>>;

const CALL_KINDS = { ...CALLS, ...MISHAPS };
export type CallKind = keyof typeof CALL_KINDS;
export const SIMPLE_CALL_KINDS: CallKind[] = namesOf(CALLS);
export const ALL_CALL_KINDS = namesOf(CALL_KINDS);

export const calls = (maxLength: number): fc.Arbitrary<CallKind[]> =>
  fc.array(fc.constantFrom(...SIMPLE_CALL_KINDS), { minLength: 1, maxLength });
export const callKinds = (maxLength: number): fc.Arbitrary<CallKind[]> =>
  fc.array(fc.constantFrom(...ALL_CALL_KINDS), { minLength: 1, maxLength });

export const makeCall = (lease: Lease, kind: CallKind): Promise<Answer> => CALL_KINDS[kind](lease);

export async function makeCalls(lease: Lease, all: CallKind[]): Promise<Answer[]> {
  const answers: Answer[] = [];
  for (const kind of all) answers.push(await makeCall(lease, kind));
  return answers;
}
