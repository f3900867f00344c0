import fc from "fast-check";
import { anyReading } from "../../../fixtures/generators/ranges.ts";
import { TOOLS } from "../../../spec/protocol.ts";
import { expectRefusal, expectSuccess, WITHDRAWN } from "../case/expect.ts";
import { property } from "../check.ts";
import { FORGERIES, FORGERY_NAMES } from "./support/forgeries.ts";
import { revoke } from "./support/revocation.ts";
import { every, fixed, only, READINGS, SMALL, sweeps, WARM_AND_COLD, warmth } from "./support/shapes.ts";

const RENEWALS = ["renew", "withdraw, then renew"];

export const ACCESS_CHECKS = [
  property({
    id: "forged-tokens",
    covers: ["access.token"],
    ...sweeps(TOOLS, () => FORGERY_NAMES),
    async run(context, { on: tool, each: forgeries }) {
      const { owner, lease } = await context.leased(SMALL);
      for (const name of forgeries) {
        const token = FORGERIES[name](owner.token ?? "", owner);
        if (token === owner.token) continue;
        const answer = await lease.by(owner.withForgedToken(token, name)).call(context.offered(tool));
        context.goOnAfter("access.token", () => expectRefusal(answer, "unauthenticated"));
      }
      await lease.mustRead();
    },
  }),

  property({
    id: "withdrawal-refuses-every-token",
    covers: ["access.withdrawn"],
    given: fc.tuple(warmth, fc.boolean()),
    examples: WARM_AND_COLD.map((it, index): [typeof it, boolean] => [it, index % 3 === 0]),
    async run(context, [{ reading, warm }, renewed]) {
      const { owner: first, artifact } = await context.retained(reading.binary);
      if (renewed && warm) await first.open(artifact);
      const owner = renewed ? await first.renew() : first;
      const lease = await owner.open(artifact);
      if (warm) await lease.mustRead(reading.range);
      await revoke(lease, "withdrawal");
      // No grant of another's undoes it.
      if (!warm) await Promise.all([owner.namesake(), owner.colleague()]);
      for (const caller of new Set([owner, first])) {
        expectRefusal(await lease.by(caller).read(reading.range), WITHDRAWN);
        expectRefusal(await caller.lease(artifact).open(), WITHDRAWN);
      }
      expectRefusal(await lease.open(), WITHDRAWN);
      expectRefusal(await lease.close(), WITHDRAWN);
    },
  }),

  property({
    id: "withdrawal-spares-others",
    covers: ["access.withdrawn"],
    ...only(...(["colleague", "namesake"] as const)),
    async run(context, other) {
      const { owner, artifact } = await context.retained(SMALL);
      const spared = await owner[other]();
      const lease = await spared.open(other === "colleague" ? artifact : await spared.retain(SMALL));
      await owner.withdraw();
      expectSuccess(await lease.read());
    },
  }),

  property({
    id: "renewed-grants",
    covers: ["access.renewed"],
    alsoTests: ["access.withdrawn"],
    ...every({ first: RENEWALS, second: RENEWALS }),
    async run(context, { first, second }) {
      let { owner, artifact, lease } = await context.leased(SMALL);
      for (const renewal of [first, second]) {
        if (renewal !== "renew") {
          await owner.withdraw();
          expectRefusal(await lease.read(), WITHDRAWN, "access.withdrawn");
        }
        owner = await owner.renew();
        lease = owner.lease(artifact);
        expectSuccess(await lease.open());
        expectSuccess(await lease.read());
      }
    },
  }),

  property({
    id: "policy-change-ends-earlier-leases",
    covers: ["access.policy"],
    given: fc.tuple(warmth, fc.integer({ min: 1, max: 3 })),
    examples: WARM_AND_COLD.map((it, index): [typeof it, number] => [it, 1 + (index % 3)]),
    async run(context, [{ reading, warm }, changes]) {
      const { owner, artifact, lease } = await context.leased(reading.binary);
      const earlier = [lease];
      if (warm) await lease.mustRead(reading.range);
      for (let change = 0; change < changes; change++) {
        await revoke(lease, "policy change");
        const later = (change === 0 ? await owner.colleague() : owner).lease(artifact);
        expectSuccess(await later.open());
        for (const old of earlier) expectRefusal(await old.read(reading.range), "state_mismatch");
        expectSuccess(await later.read(reading.range));
        earlier.push(later);
      }
    },
  }),

  property({
    id: "a-long-history-of-policies",
    covers: ["access.policy"],
    cost: ["much work"],
    ...fixed,
    async run(context) {
      const { owner, artifact, lease: first } = await context.leased(SMALL);
      // Past 9 and 99, which sort after their successors as text, and past 255.
      for (let revision = 1, previous = first; revision <= 257; revision++) {
        await owner.changePolicy();
        if (revision > 11 && ![98, 99, 100, 255, 256, 257].includes(revision)) continue;
        for (const old of new Set([first, previous])) expectRefusal(await old.read(), "state_mismatch");
        previous = await owner.open(artifact);
        expectSuccess(await previous.read());
      }
    },
  }),

  property({
    id: "policy-change-spares-other-workspaces",
    covers: ["access.policy"],
    given: anyReading,
    examples: READINGS,
    async run(context, { binary, range }) {
      const { owner, lease } = await context.leased(binary);
      await (await owner.namesake()).changePolicy();
      expectSuccess(await lease.read(range));
    },
  }),

  property({
    id: "colleagues-share-artifacts",
    covers: ["access.shared-artifact"],
    given: anyReading,
    examples: READINGS,
    async run(context, { binary, range }) {
      const { owner, artifact, lease } = await context.leased(binary);
      const theirs = (await owner.colleague()).lease(artifact);
      expectSuccess(await theirs.open());
      expectSuccess(await theirs.read(range));
      expectSuccess(await lease.read(range));
    },
  }),
];
