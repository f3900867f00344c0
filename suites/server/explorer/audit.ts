import { at } from "../../../fixtures/generators/ranges.ts";
import type { Lease } from "../case/caller.ts";
import type { Tenant } from "./tenant.ts";

const QUIETLY = { quiet: true };

/** Asks again about all that a program was ever answered. The model knows what each answer must be. */
export async function audit(tenant: Tenant, others: Lease[]): Promise<void> {
  const newest = (lease: Lease): Lease =>
    lease.by(tenant.tokens.made.get(tenant.whoIs(lease.caller))?.at(-1) ?? lease.caller);
  const ofLease = async (lease: Lease, index: number): Promise<void> => {
    const colleague = tenant.tokens.made.get(tenant.whoIs(lease.caller) ^ 1)?.at(-1);
    await lease.call("read_range", at(Math.max(lease.artifact.size - 10, 0), 20), QUIETLY);
    if (colleague && index % 2 === 0) await lease.by(colleague).call("read_range", undefined, QUIETLY);
    await lease.call("open_read", undefined, QUIETLY);
    if (lease.caller.context.hasTransfer && index % 4 === 1) await lease.transfer({}, QUIETLY);
  };
  const leases = tenant.leases.filter(({ opened }) => opened).map(newest);
  const ofArtifacts = [...tenant.owned].map(async ([artifact, owner], index) => {
    const callers = [owner, owner ^ 1].flatMap((who) => tenant.tokens.made.get(who)?.at(-1) ?? []);
    const lease = callers[index % callers.length]?.lease(artifact);
    if ((await lease?.call("open_read", undefined, QUIETLY))?.outcome === "ok")
      await lease?.call("read_range", undefined, QUIETLY);
    // An open lease would keep an artifact that is to end.
    if (artifact.time) await lease?.call("close_read", undefined, QUIETLY);
  });
  const ofOlderTokens = [...tenant.tokens.made].flatMap(([who, tokens]) => {
    const [artifact] = [...tenant.owned].find(([it, owner]) => owner >> 1 === who >> 1 && !it.time) ?? [];
    return artifact ? tokens.map((caller) => caller.lease(artifact).call("open_read", undefined, QUIETLY)) : [];
  });
  await Promise.all([...[...leases, ...others].map(ofLease), ...ofArtifacts, ...ofOlderTokens]);
}
