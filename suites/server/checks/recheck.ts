import fc from "fast-check";
import { anyReading, type Reading } from "../../../fixtures/generators/ranges.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { Lacking } from "../../engine/check.ts";
import type { Lease } from "../case/caller.ts";
import type { Owned } from "../case/context.ts";
import { expectRefusal, expectSuccess } from "../case/expect.ts";
import { midPass } from "../case/mid-pass.ts";
import { property, type ServerCheck } from "../check.ts";
import type { Answer } from "../history/answer.ts";
import { REVOCATION_KINDS, type Revocation, revoke } from "./support/revocation.ts";
import { only, READINGS, SLOW_CASES, SMALL } from "./support/shapes.ts";

/** Whose reads come just before the one under test, for a server to serve from the same pass and recheck as one. */
const COMPANY = ["a colleague's", "the owner's, on another lease", "the same lease's"] as const;
type Company = (typeof COMPANY)[number];

interface Crowded {
  reading: Reading;
  company: Company[];
  warm: boolean;
}

const crowded = fc.record({
  reading: anyReading,
  company: fc.array(fc.constantFrom(...COMPANY), { maxLength: 3 }),
  warm: fc.boolean(),
});
const CROWDS: Crowded[] = [
  ...READINGS.map((reading, index) => ({ reading, company: [], warm: index === 1 })),
  ...COMPANY.map((whose) => ({ reading: READINGS[0] as Reading, company: [whose, whose], warm: false })),
];

interface Crowd {
  lease: Lease;
  others: { whose: Company; read: Promise<Answer> }[];
  send(): Promise<Answer>;
}

async function gather({ owner, artifact }: Owned, { reading, company }: Crowded, ttl?: number): Promise<Crowd> {
  const leases = new Map<Company, Lease>();
  for (const whose of new Set(company)) {
    if (whose !== "the same lease's")
      leases.set(whose, await (whose === "a colleague's" ? await owner.colleague() : owner).open(artifact));
  }
  const lease = await owner.open(artifact, ttl);
  const others: Crowd["others"] = [];
  const send = (): Promise<Answer> => {
    for (const whose of company) others.push({ whose, read: (leases.get(whose) ?? lease).read(reading.range) });
    return lease.read(reading.range);
  };
  return { lease, others, send };
}

const RECHECK_OF = { close: "recheck.close", withdrawal: "recheck.grant", "policy change": "recheck.policy" } as const;

/** `spared` names the company that the revocation does not touch, with the requirement that says so. */
const revokedDuringThePass = (
  id: string,
  kind: Revocation,
  spared: Partial<Record<Company, RequirementId>>,
): ServerCheck =>
  property({
    id,
    covers: [RECHECK_OF[kind]],
    cost: ["mid-pass"],
    given: crowded,
    examples: CROWDS,
    cases: SLOW_CASES,
    async run(context, given) {
      const { answer, seen } = await midPass(context, given.reading.binary, async (owned) => {
        const { lease, others, send } = await gather(owned, given);
        if (given.warm) await lease.mustRead(given.reading.range);
        return { send, meanwhile: async () => ({ others, codes: await revoke(lease, kind) }) };
      });
      context.steps.reach("revocation during a pass", kind);
      expectRefusal(answer, seen.codes);
      for (const { whose, read } of seen.others) {
        if (spared[whose]) expectSuccess(await read, spared[whose]);
        else expectRefusal(await read, seen.codes);
      }
    },
  });

export const RECHECK_CHECKS = [
  revokedDuringThePass("closed-during-the-pass", "close", {
    "a colleague's": "close.alone",
    "the owner's, on another lease": "close.alone",
  }),
  revokedDuringThePass("withdrawn-during-the-pass", "withdrawal", {
    "a colleague's": "access.withdrawn",
  }),
  revokedDuringThePass("policy-changed-during-the-pass", "policy change", {}),

  property({
    id: "revoked-through-new-controllers-during-the-pass",
    covers: ["recheck.close", "recheck.grant", "recheck.policy"],
    supplementary: true,
    requires: ["hold"],
    cost: ["recreate"],
    ...only(...REVOCATION_KINDS),
    async run(context, kind) {
      if (!context.target.driver.recreate)
        throw new Lacking("a restart would end the read: add the `recreate` capability");
      const { answer, seen: codes } = await midPass(context, SMALL, async ({ owner, artifact }) => {
        const lease = await owner.open(artifact);
        return { send: () => lease.read(), meanwhile: () => context.recreate().then(() => revoke(lease, kind)) };
      });
      expectRefusal(answer, codes, RECHECK_OF[kind]);
    },
  }),

  property({
    id: "expired-during-the-pass",
    covers: ["recheck.expiry"],
    cost: ["mid-pass", "time"],
    given: crowded,
    examples: CROWDS.slice(0, 5).filter(({ warm }) => !warm),
    cases: 0,
    async run(context, crowd) {
      const { answer } = await midPass(context, crowd.reading.binary, async (owned) => {
        const { lease, send } = await gather(owned, crowd, context.ttl(1));
        return { send, until: lease.latestEnd };
      });
      context.steps.reach("revocation during a pass", "expiry");
      expectRefusal(answer, "scope_denied");
    },
  }),
];
