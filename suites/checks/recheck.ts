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
import { READINGS, times } from "./support/shapes.ts";

interface Crowded {
  reading: Reading;
  /** Reads of a colleague, which a server may serve from the same pass. */
  others: number;
  warm: boolean;
}

const crowded = fc.record({ reading: anyReading, others: fc.nat(3), warm: fc.boolean() });
const CROWDS: Crowded[] = [
  ...READINGS.map((reading, index) => ({ reading, others: 0, warm: index === 1 })),
  ...READINGS.slice(0, 2).map((reading) => ({ reading, others: 3, warm: false })),
];

/** Sends the lease's read last among the others, so that it is not the one that begins a shared pass. */
async function readInCrowd(
  { owner, artifact }: Scene,
  { reading, others }: Crowded,
  held: boolean,
  bystanders: Promise<Answer>[],
) {
  const theirs = held && others > 0 ? await (await owner.colleague()).open(artifact) : undefined;
  return (lease: Lease): Promise<Answer> => {
    if (theirs) bystanders.push(...times(others, () => theirs.read(reading.range)));
    return lease.read(reading.range);
  };
}

const revokedDuringThePass = (
  id: string,
  requirement: RequirementId,
  kind: Revocation,
  spares?: RequirementId,
): ServerCheck =>
  property({
    id,
    covers: [requirement],
    needs: ["mid-pass"],
    given: crowded,
    examples: CROWDS,
    async run(world, crowd) {
      const bystanders: Promise<Answer>[] = [];
      const { answer, seen: codes } = await midPass(world, crowd.reading.binary, async (scene, held) => {
        const send = await readInCrowd(scene, crowd, held, bystanders);
        const lease = await scene.owner.open(scene.artifact);
        if (crowd.warm) await lease.mustRead(crowd.reading.range);
        return { send: () => send(lease), meanwhile: () => revoke(lease, kind) };
      });
      world.story.reach("revocation during a pass", kind);
      expectRefusal(answer, codes);
      for (const read of await Promise.all(bystanders)) {
        if (spares) expectSuccess(read, spares);
        else expectRefusal(read, codes);
      }
    },
  });

export const RECHECK_CHECKS = [
  revokedDuringThePass("closed-during-the-pass", "recheck.close", "close", "close.alone"),
  revokedDuringThePass("withdrawn-during-the-pass", "recheck.grant", "withdrawal", "access.withdrawn"),
  revokedDuringThePass("policy-changed-during-the-pass", "recheck.policy", "policy change"),

  property({
    id: "expired-during-the-pass",
    covers: ["recheck.expiry"],
    needs: ["mid-pass", "time"],
    given: crowded,
    examples: CROWDS.filter(({ warm }) => !warm),
    cases: 1,
    async run(world, crowd) {
      const { answer } = await midPass(world, crowd.reading.binary, async (scene, held) => {
        const send = await readInCrowd(scene, crowd, held, []);
        const lease = await scene.owner.open(scene.artifact, world.ttl(1));
        return { send: () => send(lease), until: lease.latestEnd };
      });
      world.story.reach("revocation during a pass", "expiry");
      expectRefusal(answer, "scope_denied");
    },
  }),
];
