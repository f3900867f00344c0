import fc from "fast-check";
import { anyBinary, MEDIA_TYPES, unique } from "../../../fixtures/generators/binary.ts";
import type { Fields } from "../../../spec/judges/finding.ts";
import { RESULTS } from "../../../spec/schemas/calls.ts";
import { times } from "../../targets/loops.ts";
import { expectRefusal, expectSame, expectSuccess } from "../case/expect.ts";
import { property } from "../check.ts";
import type { Answer } from "../history/answer.ts";
import { revoke } from "./support/revocation.ts";
import { BOTH, every, only, otherHash, SMALL } from "./support/shapes.ts";

/** Further fields, such as a note that this was a retry, may differ. */
const resultOf = (open: Answer | undefined): Fields =>
  Object.fromEntries(Object.keys(RESULTS.open_read.shape).map((name) => [name, open?.data[name]]));

const WRONG_PINS = ["hash", "another's hash", "length + 1", "length - 1", "length 0", "length + 2^32"] as const;

export const OPEN_CHECKS = [
  property({
    id: "open-gives-the-record",
    covers: ["open.result"],
    given: fc.record({ binary: anyBinary, elsewhere: fc.boolean() }),
    examples: MEDIA_TYPES.map((mediaType, index) => ({
      binary: { size: index * 10_000, mediaType },
      elsewhere: index % 2 === 0,
    })),
    async run(context, { binary, elsewhere }) {
      const { owner, artifact } = await context.leased(binary);
      // A server that stores equal contents once must still keep each artifact's own record.
      const retainer = elsewhere ? await context.grant() : owner;
      const equal = await retainer.retain({ ...binary, mediaType: "image/png" });
      if (elsewhere || equal.id !== artifact.id) await retainer.open(equal);
    },
  }),

  property({
    id: "open-with-wrong-pins",
    covers: ["open.pins"],
    given: fc.record({
      binary: anyBinary,
      pin: fc.constantFrom(...WRONG_PINS),
      digit: fc.nat(63),
      retry: fc.boolean(),
    }),
    examples: WRONG_PINS.flatMap((pin) =>
      [false, true].map((retry) => ({ binary: SMALL, pin, digit: retry ? 0 : 63, retry })),
    ),
    async run(context, { binary, pin, digit, retry }) {
      const { owner, artifact } = await context.retained({ ...binary, size: binary.size + 1 });
      const { size, sha256 } = artifact;
      const lease = retry ? await owner.open(artifact) : owner.lease(artifact);
      const lengths = {
        "length + 1": size + 1,
        "length - 1": size - 1,
        "length 0": 0,
        "length + 2^32": size + 2 ** 32,
      };
      if (pin === "hash" || pin === "another's hash") {
        const artifact_sha256 =
          pin === "hash" ? otherHash(sha256, digit) : (await owner.retain(unique(size + 16))).sha256;
        expectRefusal(await lease.open({ artifact_sha256 }), "state_mismatch");
      } else {
        // A length that no artifact of this target can have may be out of bounds as well.
        const tooLong = lengths[pin] > context.settings.maxArtifactBytes;
        expectRefusal(
          await lease.open({ byte_length: lengths[pin] }),
          tooLong ? ["state_mismatch", "invalid_input"] : "state_mismatch",
        );
      }
      if (!retry) expectRefusal(await lease.read(), "scope_denied");
      expectSuccess(await lease.open());
    },
  }),

  property({
    id: "retried-opens",
    covers: ["open.retry"],
    given: fc.record({ atOnce: fc.integer({ min: 1, max: 8 }), ttl: fc.integer({ min: 100, max: 300 }) }),
    examples: [1, 8].map((atOnce) => ({ atOnce, ttl: 300 })),
    async run(context, { atOnce, ttl }) {
      const { owner, artifact } = await context.retained(SMALL);
      const lease = owner.lease(artifact, ttl);
      const opens = await Promise.all(times(atOnce, () => lease.open()));
      for (const open of opens) expectSuccess(open);
      await lease.mustRead();
      opens.push(await lease.open());
      for (const open of opens) {
        expectSuccess(open);
        expectSame(resultOf(open), resultOf(opens[0]), "a retried open has another result");
      }
    },
  }),

  property({
    id: "open-retried-later",
    covers: ["open.retry"],
    cost: ["time"],
    ...only(1_100, 2_100),
    async run(context, waitMs) {
      const { lease } = await context.leased(SMALL);
      await context.waitUntil((lease.opened?.answeredAt ?? 0) + waitMs, `${waitMs} ms have passed`);
      const retry = await lease.open();
      expectSuccess(retry);
      expectSame(resultOf(retry), resultOf(lease.opened), "a retried open has another result");
    },
  }),

  property({
    id: "lease-id-reused",
    covers: ["open.reuse"],
    given: fc.record({
      other: fc.constantFrom("shorter ttl", "longer ttl", "artifact", "artifact with equal contents"),
      racing: fc.boolean(),
    }),
    examples: (["shorter ttl", "longer ttl", "artifact", "artifact with equal contents"] as const).flatMap((other) =>
      [false, true].map((racing) => ({ other, racing })),
    ),
    async run(context, { other, racing }) {
      const { owner, artifact } = await context.retained(SMALL);
      const lease = owner.lease(artifact, 200);
      const rival = other.endsWith("ttl")
        ? lease.with({ ttlSeconds: other === "shorter ttl" ? 199 : 300 })
        : lease.with({ artifact: await owner.retain(other === "artifact" ? { ...SMALL, seed: 1 } : SMALL) });
      // A server that names artifacts by their contents has made this the very same open.
      if (rival.artifact !== artifact && rival.artifact.id === artifact.id) return;

      const first = racing ? lease.open() : await lease.open();
      const [mine, theirs] = await Promise.all([first, rival.open()]);
      const [winner, won, lost] = racing && mine.outcome !== "ok" ? [rival, theirs, mine] : [lease, mine, theirs];
      expectSuccess(won, racing ? undefined : "open.result");
      expectRefusal(lost, "state_mismatch");
      const retry = await winner.open();
      expectSuccess(retry);
      expectSame(resultOf(retry), resultOf(won), "the refused open altered the lease");
      expectSuccess(await winner.read());
    },
  }),

  property({
    id: "open-after-revocation",
    covers: ["open.no-revival"],
    ...every({ kind: ["close", "policy change"] as const, retriedBefore: BOTH, sameTtl: BOTH }),
    async run(context, { kind, sameTtl, retriedBefore }) {
      const { lease } = await context.leased(SMALL);
      if (retriedBefore) await lease.open();
      const codes = await revoke(lease, kind);
      const again = lease.with({ ttlSeconds: sameTtl ? undefined : 100 });
      expectRefusal(await again.open(), sameTtl ? codes : [...codes, "state_mismatch"]);
      expectRefusal(await lease.read(), codes);
    },
  }),

  property({
    id: "open-after-expiry",
    covers: ["open.no-revival"],
    cost: ["time"],
    ...only("at once", "after a refused read", "after a close", "with another ttl"),
    async run(context, when) {
      const { owner, artifact, lease } = await context.leased(SMALL, context.ttl(1));
      await context.waitUntil(lease.latestEnd, "the lease has expired");
      if (when === "after a refused read") expectRefusal(await lease.read(), "scope_denied", "lease.expires");
      if (when === "after a close") await lease.close();
      // Servers sweep out expired leases when they open another.
      await (await owner.open(artifact)).mustRead();
      if (when === "with another ttl")
        expectRefusal(await lease.with({ ttlSeconds: 300 }).open(), ["scope_denied", "state_mismatch"]);
      else expectRefusal(await lease.open(), "scope_denied");
      expectRefusal(await lease.read(), "scope_denied");
    },
  }),
];
