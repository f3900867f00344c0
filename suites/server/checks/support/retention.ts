import type { RequirementId } from "../../../../spec/requirements.ts";
import type { Artifact } from "../../case/artifact.ts";
import type { Caller, Lease } from "../../case/caller.ts";
import type { CaseContext } from "../../case/context.ts";
import { expectRefusal, expectSuccess, GONE } from "../../case/expect.ts";
import { expectSlice } from "./slices.ts";

export async function expectNoNewLease(owner: Caller, artifact: Artifact, requirement?: RequirementId): Promise<void> {
  expectRefusal(await owner.lease(artifact).open(), GONE, requirement);
  if (owner.context.hasPeek) expectRefusal(await owner.peek(artifact), GONE, requirement);
}

export async function expectGone(lease: Lease, requirement?: RequirementId): Promise<void> {
  const { caller, artifact } = lease;
  for (const offset of [0, artifact.size]) expectRefusal(await lease.read({ offset, length: 16 }), GONE, requirement);
  expectRefusal(await lease.open(), GONE, requirement);
  if (caller.context.hasTransfer) expectRefusal(await lease.transfer(), GONE, requirement);
  await expectNoNewLease(caller, artifact, requirement);
}

export async function expectReadable(owner: Caller, artifact: Artifact, requirement?: RequirementId): Promise<void> {
  const lease = owner.lease(artifact);
  expectSuccess(await lease.open(), requirement);
  expectSlice(await lease.read(), requirement);
  await lease.close();
}

export const awaitItsTime = (context: CaseContext, { name, time }: Artifact): Promise<void> =>
  context.waitUntil(time?.latestEnd ?? 0, `a second after the time of ${name} is up`);
