import fc from "fast-check";
import { anyReading, type Reading } from "../../fixtures/generators/ranges.ts";
import type { RequirementId } from "../../spec/requirements.ts";
import { property, type ServerCheck } from "../stage/server-check.ts";
import { expectRefusal, expectSuccess } from "../world/expect.ts";
import type { Lease } from "../world/lease.ts";
import { midPass } from "../world/mid-pass.ts";
import type { Answer } from "../world/recorder.ts";
import type { Scene } from "../world/world.ts";
import { type Revocation, revoke } from "./support/revocation.ts";
import { READINGS } from "./support/shapes.ts";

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

/** Under a watch there is no company, since its passes would count as this read's. */
async function gather(
  { owner, artifact }: Scene,
  { reading, company }: Crowded,
  held: boolean,
  ttl?: number,
): Promise<Crowd> {
  const leases = new Map<Company, Lease>();
  for (const whose of new Set(held ? company : [])) {
    if (whose !== "the same lease's")
      leases.set(whose, await (whose === "a colleague's" ? await owner.colleague() : owner).open(artifact));
  }
  const lease = await owner.open(artifact, ttl);
  const others: Crowd["others"] = [];
  const send = (): Promise<Answer> => {
    for (const whose of held ? company : [])
      others.push({ whose, read: (leases.get(whose) ?? lease).read(reading.range) });
    return lease.read(reading.range);
  };
  return { lease, others, send };
}

/** `spared` names the company that the revocation does not touch, with the requirement that says so. */
const revokedDuringThePass = (
  id: string,
  requirement: RequirementId,
  kind: Revocation,
  spared: Partial<Record<Company, RequirementId>>,
): ServerCheck =>
  property({
    id,
    covers: [requirement],
    needs: ["mid-pass"],
    given: crowded,
    examples: CROWDS,
    async run(world, given) {
      const { answer, seen } = await midPass(world, given.reading.binary, async (scene, held) => {
        const { lease, others, send } = await gather(scene, given, held);
        if (given.warm) await lease.mustRead(given.reading.range);
        return { send, meanwhile: async () => ({ others, codes: await revoke(lease, kind) }) };
      });
      world.story.reach("revocation during a pass", kind);
      expectRefusal(answer, seen.codes);
      for (const { whose, read } of seen.others) {
        if (spared[whose]) expectSuccess(await read, spared[whose]);
        else expectRefusal(await read, seen.codes);
      }
    },
  });

export const RECHECK_CHECKS = [
  revokedDuringThePass("closed-during-the-pass", "recheck.close", "close", {
    "a colleague's": "close.alone",
    "the owner's, on another lease": "close.alone",
  }),
  revokedDuringThePass("withdrawn-during-the-pass", "recheck.grant", "withdrawal", {
    "a colleague's": "access.withdrawn",
  }),
  revokedDuringThePass("policy-changed-during-the-pass", "recheck.policy", "policy change", {}),

  property({
    id: "expired-during-the-pass",
    covers: ["recheck.expiry"],
    needs: ["mid-pass", "time"],
    given: crowded,
    examples: CROWDS.slice(0, 5).filter(({ warm }) => !warm),
    cases: 0,
    async run(world, crowd) {
      const { answer } = await midPass(world, crowd.reading.binary, async (scene, held) => {
        const { lease, send } = await gather(scene, crowd, held, world.ttl(1));
        return { send, until: lease.latestEnd };
      });
      world.story.reach("revocation during a pass", "expiry");
      expectRefusal(answer, "scope_denied");
    },
  }),
];
