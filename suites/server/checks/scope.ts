import fc from "fast-check";
import { unique } from "../../../fixtures/generators/binary.ts";
import { flip } from "../../../fixtures/generators/damage.ts";
import { anyReading, at } from "../../../fixtures/generators/ranges.ts";
import type { Fields } from "../../../spec/judges/finding.ts";
import type { Tool } from "../../../spec/protocol.ts";
import type { Lease } from "../case/caller.ts";
import { Caller, newId } from "../case/caller.ts";
import { expectOutcome, expectRefusal, expectSame, expectSuccess } from "../case/expect.ts";
import { property } from "../check.ts";
import { revoke } from "./support/revocation.ts";
import {
  BOTH,
  every,
  fixed,
  namesOf,
  only,
  otherHash,
  READINGS,
  SMALL,
  WARM_AND_COLD,
  warmth,
} from "./support/shapes.ts";

const STRANGERS = ["colleague", "foreigner", "namesake"] as const;
type Stranger = (typeof STRANGERS)[number];
const stranger = fc.constantFrom(...STRANGERS);

const strangerTo = (owner: Caller, kind: Stranger): Promise<Caller> =>
  kind === "foreigner" ? Caller.granted(owner.context) : owner[kind]();

/** What a stranger could learn of a lease or an artifact from the order in which a server checks things. */
const STATES = {
  live: async () => {},
  closed: (lease) => revoke(lease, "close"),
  "of an older policy": (lease) => revoke(lease, "policy change"),
  damaged: (lease) => lease.artifact.damage(flip(3)),
  missing: (lease) => lease.artifact.damage({ kind: "remove" }),
} satisfies Record<string, (lease: Lease) => Promise<unknown>>;
const STATE_NAMES = namesOf(STATES);

const PROBES = {
  "as is": () => ({}),
  "wrong hash": ({ artifact_sha256 }) => ({ artifact_sha256: otherHash(String(artifact_sha256)) }),
  "wrong length": (input) => ("byte_length" in input ? { byte_length: 5_000 } : undefined),
  "far offset": (input) => ("offset" in input ? { offset: 1_000_000 } : undefined),
} satisfies Record<string, (input: Fields) => Fields | undefined>;
const PROBE_NAMES = namesOf(PROBES);

/** The call must fare the same on the real thing as on one that does not exist. */
async function expectNoOracle(theirs: Lease, tool: Tool, probe: keyof typeof PROBES): Promise<void> {
  const change = PROBES[probe](theirs.input(tool));
  if (!change) return;
  const opening = tool === "open_read" || tool === "peek";
  const lease = (): Lease => (opening ? theirs.caller.lease(theirs.artifact) : theirs);
  const unknown = await lease().call(tool, undefined, {
    change: { ...change, [opening ? "artifact_id" : "lease_id"]: newId() },
  });
  expectOutcome(await lease().call(tool, undefined, { change }), [unknown.outcome]);
}

export const SCOPE_CHECKS = [
  property({
    id: "foreign-and-unknown-artifacts",
    covers: ["scope.artifact"],
    ...every({ kind: ["foreigner", "namesake"] as const, warm: BOTH, hasEqual: BOTH }),
    async run(context, { kind, warm, hasEqual }) {
      const { owner, artifact } = await context.retained(SMALL);
      if (warm) await owner.open(artifact);
      const outsider = await strangerTo(owner, kind);
      const equal = hasEqual ? await outsider.retain(SMALL) : undefined;
      // A server that names artifacts by their contents gives both workspaces the one id.
      if (equal?.id !== artifact.id) expectRefusal(await outsider.lease(artifact).open(), "scope_denied");
      expectRefusal(await owner.lease(artifact).open({ artifact_id: newId() }), "scope_denied");
      await owner.open(artifact);
    },
  }),

  property({
    id: "foreign-and-unknown-leases",
    covers: ["scope.lease"],
    given: fc.tuple(warmth, stranger, fc.boolean()),
    examples: WARM_AND_COLD.map((it, index): [typeof it, Stranger, boolean] => [
      it,
      STRANGERS[index % 3] ?? "colleague",
      index < 3,
    ]),
    async run(context, [{ reading, warm }, kind, hasOwnLease]) {
      const { range } = reading;
      const { owner, artifact, lease } = await context.leased(reading.binary);
      const theirs = lease.by(await strangerTo(owner, kind));
      if (hasOwnLease)
        await theirs.caller.open(kind === "colleague" ? artifact : await theirs.caller.retain(reading.binary));
      // At the same time as the owner's read, for a server that merges equal requests.
      const [, stolen] = await Promise.all([warm && lease.mustRead(range), theirs.read(range)]);
      expectRefusal(stolen, "scope_denied");
      if (warm) expectRefusal(await theirs.read(range), "scope_denied");
      expectRefusal(await theirs.close(), "scope_denied");
      expectRefusal(await owner.lease(artifact).read(range), "scope_denied");
      expectRefusal(await owner.lease(artifact).close(), "scope_denied");
      expectSuccess(await lease.read(range));
    },
  }),

  property({
    id: "foreign-leases-that-have-ended",
    covers: ["scope.lease"],
    ...every({ kind: STRANGERS, ending: ["close", "policy change"] as const }),
    async run(context, { kind, ending }) {
      const { owner, lease } = await context.leased(SMALL);
      const theirs = lease.by(await strangerTo(owner, kind));
      await revoke(lease, ending);
      expectRefusal(await theirs.close(), "scope_denied");
      expectRefusal(await theirs.read(), "scope_denied");
    },
  }),

  property({
    id: "refusals-tell-strangers-nothing",
    covers: ["scope.no-oracle"],
    ...every({ state: STATE_NAMES, kind: STRANGERS }),
    async run(context, { kind, state }) {
      const { owner, lease } = await context.leased(unique(1_000));
      const theirs = lease.by(await strangerTo(owner, kind));
      await STATES[state](lease);
      const onArtifact: Tool[] = kind === "colleague" ? [] : context.hasPeek ? ["open_read", "peek"] : ["open_read"];
      for (const tool of ["read_range", "close_read", ...onArtifact] as const) {
        for (const probe of PROBE_NAMES) await expectNoOracle(theirs, tool, probe);
      }
    },
  }),

  property({
    id: "expired-leases-tell-strangers-nothing",
    covers: ["scope.no-oracle", "scope.taken-id"],
    cost: ["time"],
    ...fixed,
    async run(context) {
      const { owner, lease } = await context.leased(SMALL, context.ttl(1));
      const theirs = lease.by(await owner.colleague());
      await context.waitUntil(lease.latestEnd, "the lease has expired");
      for (const probe of PROBE_NAMES) await expectNoOracle(theirs, "read_range", probe);
      await expectNoOracle(theirs, "close_read", "as is");
      expectRefusal(await theirs.open(), ["scope_denied", "state_mismatch"], "scope.taken-id");
    },
  }),

  property({
    id: "one-lease-id-in-two-workspaces",
    covers: ["scope.lease-ids"],
    given: fc.record({ reading: anyReading, kind: fc.constantFrom("namesake", "foreigner"), sameBytes: fc.boolean() }),
    examples: READINGS.slice(0, 2).map((reading, index) => ({
      reading,
      kind: "namesake" as const,
      sameBytes: index === 0,
    })),
    async run(context, { reading: { binary, range }, kind, sameBytes }) {
      const { owner, lease } = await context.leased(binary);
      const other = await strangerTo(owner, kind);
      const twin = other.lease(
        await other.retain(sameBytes ? binary : { ...binary, size: binary.size + 1 }),
        200,
        lease.id,
      );
      expectSuccess(await twin.open());
      for (const read of await Promise.all([lease.read(range), twin.read(range)])) expectSuccess(read);
      await lease.mustClose();
      expectSuccess(await twin.read(range));
    },
  }),

  property({
    id: "one-lease-id-with-two-ends",
    covers: ["scope.lease-ids"],
    cost: ["time"],
    ...only("shorter first", "longer first"),
    async run(context, order) {
      const { owner, artifact } = await context.retained(SMALL);
      const other = await owner.namesake();
      const short = owner.lease(artifact, context.ttl(1));
      const long = other.lease(await other.retain(SMALL), undefined, short.id);
      for (const lease of order === "shorter first" ? [short, long] : [long, short])
        await lease.mustOpen("scope.lease-ids");
      await context.waitUntil(short.latestEnd, "the shorter lease has expired");
      expectRefusal(await short.read(), "scope_denied", "lease.expires");
      expectSuccess(await long.read());
    },
  }),

  property({
    id: "open-on-a-taken-id",
    covers: ["scope.taken-id"],
    given: fc.record({ sameTtl: fc.boolean(), closed: fc.boolean(), racing: fc.boolean() }),
    examples: [0, 1, 2, 3].map((it) => ({ sameTtl: it !== 1, closed: it === 2, racing: it === 3 })),
    async run(context, { sameTtl, closed, racing }) {
      const { owner, artifact } = await context.retained(SMALL);
      const mine = owner.lease(artifact, 100);
      const theirs = mine.by(await owner.colleague()).with({ ttlSeconds: sameTtl ? undefined : 300 });
      const [first, second] = await Promise.all([mine.open(), racing ? theirs.open() : undefined]);
      const [winner, loser, won] =
        second?.outcome === "ok" && first.outcome !== "ok" ? [theirs, mine, second] : [mine, theirs, first];
      expectSuccess(won, "open.result");
      if (closed) await winner.mustClose();
      expectRefusal(second ? (won === first ? second : first) : await loser.open(), ["scope_denied", "state_mismatch"]);
      expectRefusal(await loser.read(at(0, 1)), "scope_denied");
      if (!closed)
        expectSame(
          expectSuccess(await winner.open()).expires_at_epoch,
          won.data.expires_at_epoch,
          "the lease's end has moved",
        );
      expectOutcome(await winner.read(), [closed ? "scope_denied" : "ok"], closed ? "close.ends-lease" : undefined);
    },
  }),
];
