import fc from "fast-check";
import { type Aim, aim } from "../../../fixtures/generators/ranges.ts";

// Principals, artifacts and lease ids are small numbers. Principals 0 and 1 are in one workspace, and 2 and 3 have
// the same ids in another. `lease` picks among the leases opened so far, and `by` a caller other than its owner.

export const LEASE_IDS = 4;

const rarely = fc.constantFrom(false, false, false, false, false, true);
const who = fc.constantFrom(0, 0, 1, 2, 3);
const onLease = { lease: fc.nat(5), by: fc.constantFrom(null, null, null, null, 0, 1, 2), wrongPin: rarely };
const onArtifact = { who, artifact: fc.nat(1), foreign: rarely, wrongPin: rarely };

interface OnLease {
  lease: number;
  by: number | null;
  wrongPin: boolean;
}

export interface OnArtifact {
  who: number;
  artifact: number;
  foreign: boolean;
  wrongPin: boolean;
}

export type Step =
  | ({ do: "open"; id: number; ttl: number } & OnArtifact)
  | ({ do: "peek"; aim: Aim } & OnArtifact)
  | ({ do: "read"; aim: Aim; pastEnd: boolean } & OnLease)
  | ({ do: "retry" | "close" } & OnLease)
  | { do: "damage or repair"; lease: number; remove: boolean }
  | { do: "withdraw or renew" | "change policy" | "subscribe"; who: number }
  | { do: "page"; who: number; limit: number }
  | { do: "recreate" };

const open = fc.record({
  do: fc.constant("open"),
  id: fc.nat(LEASE_IDS - 1),
  ttl: fc.constantFrom(300, 200),
  ...onArtifact,
});
const read = fc.record({ do: fc.constant("read"), aim, pastEnd: rarely, ...onLease });

/** A kind that is listed several times is drawn that much more often. */
export const STEPS: fc.Arbitrary<Step>[] = [
  ...[open, open, open, read, read, read, read, read],
  fc.record({ do: fc.constant("retry"), ...onLease }),
  fc.record({ do: fc.constant("close"), ...onLease }),
  fc.record({ do: fc.constant("peek"), aim, ...onArtifact }),
  fc.record({ do: fc.constant("damage or repair"), lease: fc.nat(5), remove: fc.boolean() }),
  fc.record({ do: fc.constantFrom("withdraw or renew", "change policy"), who }),
  fc.record({ do: fc.constant("subscribe"), who }),
  fc.record({ do: fc.constant("page"), who, limit: fc.integer({ min: 1, max: 20 }) }),
];

export const RECREATE: fc.Arbitrary<Step> = fc.constant({ do: "recreate" });
