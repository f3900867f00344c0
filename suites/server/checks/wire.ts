import { unique } from "../../../fixtures/generators/binary.ts";
import { damageOutside, flip } from "../../../fixtures/generators/damage.ts";
import { anyReading, at, type Reading } from "../../../fixtures/generators/ranges.ts";
import { Lacking } from "../../engine/check.ts";
import { now } from "../../targets/clock.ts";
import { times } from "../../targets/loops.ts";
import type { CaseContext } from "../case/context.ts";
import { assume, expectThat } from "../case/expect.ts";
import { property } from "../check.ts";
import { fixed, only, READINGS, SMALL, wrongPin } from "./support/shapes.ts";
import { ALL_CALL_KINDS, makeCall, makeCalls } from "./support/traffic.ts";

// The recorder judges the form of every answer in every check. These make sure that it meets each kind.

async function provokeAnswers(context: CaseContext, { binary, range }: Reading): Promise<void> {
  const { owner, artifact, lease } = await context.leased(binary);
  await lease.mustRead(range);
  await lease.read(range);
  await lease.open();
  // A message may quote the field, and then has more bytes than characters.
  await lease.read(range, { größe: 1 });
  await lease.read(range, wrongPin(artifact));
  await lease.by(owner.withForgedToken(undefined, "no token")).read(range);
  await lease.close();
  await lease.close();
  await lease.read(range);
}

export const WIRE_CHECKS = [
  property({
    id: "form-of-answers",
    covers: ["wire.envelope", "wire.result-fields", "wire.run-id", "target.responsive"],
    given: anyReading,
    examples: [...READINGS, { binary: { size: 0 }, range: at(0, 1) }],
    run: provokeAnswers,
  }),

  property({
    id: "form-of-each-refusal",
    covers: ["wire.envelope", "wire.run-id"],
    supplementary: true,
    ...only(...ALL_CALL_KINDS),
    run: async (context, kind) => void (await makeCall((await context.leased(SMALL)).lease, kind)),
  }),

  property({
    id: "status-of-each-code",
    covers: ["wire.status"],
    requires: ["status"],
    ...fixed,
    async run(context) {
      await provokeAnswers(context, { binary: SMALL, range: at(0) });
      await makeCalls((await context.leased(SMALL)).lease, ALL_CALL_KINDS);
    },
  }),

  property({
    id: "type-of-answers",
    covers: ["wire.content-type"],
    requires: ["raw HTTP"],
    ...fixed,
    async run(context) {
      await provokeAnswers(context, { binary: SMALL, range: at(0) });
      if (context.recorder.calls.some(({ reply }) => reply && reply.contentType === undefined))
        throw new Lacking("the driver's replies have no `contentType`");
    },
  }),
  property({
    // Elsewhere a dropped call is sent again, since a kept connection may close and a full listen queue may reset.
    id: "calls-on-new-connections",
    covers: ["target.responsive"],
    supplementary: true,
    requires: ["raw HTTP"],
    cost: ["quiet"],
    ...fixed,
    async run(context) {
      const { owner, artifact } = await context.retained(SMALL);
      const deadline = now() + context.timeouts.promptlyMs;
      // A run that has met drops looks for them much longer.
      const rounds = (): number => (context.settings.retries.dropped > 0 ? 250 : 5);
      for (let round = 0; round < rounds() && now() < deadline; round++) {
        const lease = owner.lease(artifact);
        for (const tool of ["open_read", "read_range", context.offered("peek"), "close_read"] as const) {
          const connection = new AbortController();
          const bytes = Buffer.from(JSON.stringify(lease.input(tool)));
          const raw = { name: "on a new connection", bytes, framing: "whole", connection: connection.signal } as const;
          const { silence } = await lease.call(tool, undefined, { raw }).finally(() => connection.abort());
          expectThat(
            !silence,
            "the target dropped a new connection, with no other call under way",
            "an answer",
            silence,
          );
        }
      }
    },
  }),
  property({
    id: "largest-answers",
    covers: ["wire.inline-limit"],
    // An encoder that escapes "/" or "+" doubles the size of these.
    ...only(...(["noise", "base64 slashes", "base64 pluses"] as const)),
    async run(context, texture) {
      const { lease } = await context.leased({ size: 20_000, texture });
      await lease.mustRead(at(0));
      await lease.call(context.offered("peek"), at(0));
      // So does an error that quotes its input, or lists each unknown field.
      for (const text of [
        "x".repeat(16_150),
        "é".repeat(8_000),
        "😀".repeat(4_000),
        '"'.repeat(8_000),
        "<".repeat(16_000),
      ]) {
        await lease.read(at(0), { offset: text });
        await lease.read(at(0), { [text]: 1 });
      }
      await lease.read(at(0), Object.fromEntries(times(1_700, (index) => [index.toString(36), 1])));
    },
  }),

  property({
    id: "failures-hold-no-bytes",
    covers: ["wire.no-bytes-on-failure"],
    given: damageOutside,
    examples: (["noise", "text with CR LF"] as const).map((texture) => ({
      binary: unique(20_000, texture),
      range: at(300),
      damage: flip(19_000),
    })),
    async run(context, { binary, range, damage }) {
      const { artifact, lease } = await context.leased(binary);
      await lease.read(range, wrongPin(artifact));
      await artifact.damage(damage);
      const refusals = [await lease.read(range), await lease.call(context.offered("peek"), range)];
      await lease.close();
      refusals.push(await lease.read(range));
      assume(
        refusals.some(({ outcome }) => outcome !== "ok"),
        "no read was refused",
      );
    },
  }),
];
