import fc from "fast-check";
import { MIB } from "../../../fixtures/generators/binary.ts";
import { anyReading, at } from "../../../fixtures/generators/ranges.ts";
import { runsOf } from "../../../spec/judges/history.ts";
import { Late } from "../../engine/check.ts";
import { poll } from "../../targets/clock.ts";
import { times } from "../../targets/loops.ts";
import { assume, expectSuccess } from "../case/expect.ts";
import { midPass } from "../case/mid-pass.ts";
import { property } from "../check.ts";
import type { Answer } from "../history/answer.ts";
import { expectAllRunsEnd, readsOf } from "./support/following.ts";
import { only, SLOW_CASES, SMALL } from "./support/shapes.ts";

export const HANG_UP_CHECKS = [
  property({
    id: "hang-up-during-the-pass",
    covers: ["ledger.hang-up"],
    alsoTests: ["read.any-order", "peek.closes"],
    cost: ["mid-pass"],
    given: fc.record({ reading: anyReading, tool: fc.constantFrom("read_range", "peek") }),
    examples: (["read_range", "peek"] as const).map((tool) => ({ reading: { binary: SMALL, range: at(0) }, tool })),
    cases: SLOW_CASES,
    async run(context, { reading: { binary, range }, tool }) {
      const { seen } = await midPass(context, binary, async ({ owner, artifact }, held) => {
        const lease = await owner.open(artifact);
        const hangUp = new AbortController();
        let beside: Promise<Answer> | undefined;
        return {
          send() {
            const call = lease.call(context.offered(tool), range, { hangUp: hangUp.signal });
            beside = held ? lease.read(range) : undefined;
            return call;
          },
          async meanwhile() {
            const started = async (): Promise<boolean> => runsOf(await readsOf(owner)).size > 1;
            // Until then, the held pass may be the other read's alone.
            if (held)
              assume(await poll(started, context.timeouts.liveEventMs, context.signal), "the read did not start");
            hangUp.abort(new Error("the caller hung up"));
            // By the time a later call is answered, the server has seen the connection go.
            await owner.page({ limit: 1 });
            return { lease, beside };
          },
        };
      });
      // A read that shared the pass is not given up with it. A later one leaves time for a second last event.
      if (seen.beside) expectSuccess(await seen.beside, "read.any-order");
      await seen.lease.mustRead(range);
      await expectAllRunsEnd(seen.lease.caller, 3);
      const children = (await seen.lease.caller.events())
        .filter(({ parent_run_id }) => parent_run_id)
        .map((it) => it.tool);
      if (children.includes("read_range") && !children.includes("close_read")) {
        // Once, it could be overload that kept the child from being recorded.
        const message = "a peek whose caller hung up leaves its lease open";
        throw new Late({ requirement: "peek.closes", message, expected: "a close_read child", actual: "none" });
      }
    },
  }),

  property({
    id: "hang-ups-at-any-moment",
    covers: ["ledger.hang-up"],
    // Whether any of its calls reaches the server is up to chance.
    supplementary: true,
    ...only(...(["read_range", "peek", "open_read", "close_read"] as const)),
    async run(context, tool) {
      const { owner, lease } = await context.leased({ size: MIB });
      const calls = await Promise.all(
        times(8, (ms) =>
          lease.call(context.offered(tool), undefined, { hangUp: AbortSignal.timeout(Math.ceil(1.7 ** ms)) }),
        ),
      );
      await expectAllRunsEnd(owner, 1);
      const answered = new Set<unknown>([lease.opened, ...calls].map((it) => it?.runId));
      const abandoned = (await owner.events()).some(
        ({ run_id, parent_run_id }) => !parent_run_id && !answered.has(run_id),
      );
      assume(abandoned, "no call that was hung up on had reached the server");
    },
  }),
];
