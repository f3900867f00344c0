import { MIB, unique } from "../../../fixtures/generators/binary.ts";
import { finding } from "../../../spec/judges/finding.ts";
import type { RequestFields } from "../../../spec/judges/http/exchange.ts";
import { LEAST_TRANSFERS_AT_ONCE, MAX_TRANSFER_READINGS } from "../../../spec/limits.ts";
import { times } from "../../targets/loops.ts";
import type { Lease } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { BEYOND_GARBAGE_BYTES, type Cost, costOf } from "../case/cost.ts";
import { assume, expectSuccess, expectThat } from "../case/expect.ts";
import { property } from "../check.ts";
import type { TransferAnswer } from "../history/transfer.ts";
import { end, endingsFor } from "./support/revocation.ts";
import { fixed, SMALL } from "./support/shapes.ts";
import { bodyOf, expectWhole } from "./support/transfers.ts";

/** More than the threads or connections of a common pool. */
const STALLED_READERS = 42;
/** A store in the target's own processes reads each byte too, and then it is read from a socket. */
const READINGS_THROUGH_A_STORE = 3;
const QUIET_MS = 100;
/** A server often has one way to send a part, and another for the whole. */
const WAYS: RequestFields[] = [{ Range: "bytes=1-" }, {}];

/** The reader stalls until the target has stopped reading, so that a server which does not wait for it shows that. */
function costOfTransfer(context: CaseContext, lease: Lease, headers: RequestFields): Promise<Cost> {
  const read = (): number | undefined => context.target.process?.tree.reads().bytes;
  return costOf(context, async () => {
    const answer = await lease.beginTransfer(headers);
    for (let before = 0, tries = 0; tries < 20 && Number(read()) - before > MIB / 4; tries++) {
      before = Number(read());
      await context.sleep(QUIET_MS);
    }
    await expectWhole(answer, "transfer.bytes");
    return answer;
  });
}

/** Tells whether it was. */
function judgeLinear({ steps }: CaseContext, { artifact }: Lease, { bytes }: Cost): boolean {
  const most = (MAX_TRANSFER_READINGS + 0.5) * (artifact.file ? 1 : READINGS_THROUGH_A_STORE);
  if (bytes <= most * artifact.size) return true;
  const [expected, actual] = [`at most ${MAX_TRANSFER_READINGS} times`, `${(bytes / artifact.size).toFixed(1)} times`];
  steps.report([finding("transfer.linear", "a transfer reads its source over and over", expected, actual)]);
  return false;
}

export const TRANSFER_COST_CHECKS = [
  property({
    id: "cost-of-a-transfer",
    covers: ["transfer.memory", "transfer.linear"],
    requires: ["large artifacts"],
    cost: ["much work", "process"],
    ...fixed,
    async run(context) {
      const { steps, target, settings } = context;
      const size = Math.min(2 * context.largeBytes, settings.maxArtifactBytes);
      const [small, { lease }] = [await context.leased(SMALL), await context.leased(unique(size))];
      if (!target.process?.tree.visible) {
        steps.trust("the harness cannot watch this target's memory or reads: launch it on Linux");
        return expectWhole(await lease.transfer(), "transfer.bytes");
      }
      // A process that has taken large uploads has memory to spare, in which a transfer would not show.
      await context.restart("restart");
      await small.lease.transfer();
      const costs: Cost[] = [];
      for (const headers of WAYS) costs.push(await costOfTransfer(context, lease, headers));
      if (costs.some(({ bytes, memoryGrowth }) => bytes < size || memoryGrowth === undefined))
        return steps.trust("the target's transfers do not show as read calls, as with mmap or in a container");
      const isLinear = costs.every((cost) => judgeLinear(context, lease, cost));
      const suspects = WAYS.filter((_, index) => Number(costs[index]?.memoryGrowth) >= size / 2);
      if (suspects.length === 0) return;

      // That much can also be garbage that waits to be collected, which does not grow with the artifact.
      if (settings.maxArtifactBytes < BEYOND_GARBAGE_BYTES)
        return steps.trust("its artifacts are too small to tell kept bytes from garbage", ["transfer.memory"]);
      assume(isLinear, "a larger transfer would take too long");
      const largest = await context.leased({ size: BEYOND_GARBAGE_BYTES });
      await context.restart("restart");
      for (const headers of suspects) {
        const share =
          Number((await costOfTransfer(context, largest.lease, headers)).memoryGrowth) / BEYOND_GARBAGE_BYTES;
        const actual = `${Math.round(share * 100)}% of ${BEYOND_GARBAGE_BYTES} bytes`;
        expectThat(
          share < 0.7,
          "a transfer takes about as much memory as its artifact",
          "a small part of its size",
          actual,
        );
      }
    },
  }),

  property({
    id: "stalled-readers",
    covers: ["transfer.stalled"],
    cost: ["much work", "process"],
    ...fixed,
    async run(context) {
      const { owner, artifact, lease } = await context.leased(
        unique(Math.min(6 * MIB, context.settings.maxArtifactBytes)),
      );
      const [elsewhere, ends] = [await context.leased(SMALL), await (await owner.colleague()).open(artifact)];
      const stall = async (on: Lease, mayBeBusy = false): Promise<TransferAnswer> => {
        const answer = await context.promptly(
          "a transfer beside stalled ones",
          on.beginTransfer({}, { mayBeBusy, quiet: mayBeBusy }),
        );
        if (answer.outcome !== "unavailable" || !mayBeBusy) bodyOf(answer);
        return answer;
      };
      const promptly = async (what: string, call: Promise<TransferAnswer>): Promise<unknown> =>
        expectSuccess(await context.promptly(`${what} beside stalled readers`, call));

      await stall(ends);
      await Promise.all(times(LEAST_TRANSFERS_AT_ONCE - 2, () => stall(lease)));
      await promptly("a transfer", elsewhere.lease.transfer());
      for (let count = LEAST_TRANSFERS_AT_ONCE; count < STALLED_READERS; count += 6)
        await Promise.all(times(6, () => stall(lease, true)));
      context.steps.add(`begin further transfers, until about ${STALLED_READERS} readers stall`);
      for (const it of [elsewhere.lease, lease]) await promptly("a read", it.read());
      await promptly("an open", owner.lease(artifact).open());
      await context.promptly("an upload beside stalled readers", owner.retain(SMALL));
      for (const kind of endingsFor(context))
        await context.promptly(`a ${kind} beside stalled readers`, end(ends, kind));
    },
  }),
];
