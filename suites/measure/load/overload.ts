import { number } from "../../../reports/text.ts";
import { cursorOf } from "../../../spec/judges/history.ts";
import type { Range } from "../../../spec/judges/piece.ts";
import { HUNG_MS } from "../../../spec/limits.ts";
import { poll } from "../../targets/clock.ts";
import { times } from "../../targets/loops.ts";
import type { Target } from "../../targets/target.ts";
import { SMALL_BYTES } from "../bench/measures.ts";
import { answerTo, Sample, TargetFault } from "../bench/sample.ts";
import { eventsFrom } from "./ledger.ts";
import { judgedRound } from "./round.ts";

/** As docs/performance.md states it. */
const MAX_CALLS_IN_FLIGHT = 4_096;
const SURPLUS = 100;
const READS = MAX_CALLS_IN_FLIGHT + SURPLUS;

/** Holds more reads in their pass than the reference takes. The surplus must be refused, and succeed on a retry. */
export async function overload(target: Target): Promise<string[]> {
  const { driver } = target;
  const { hold } = driver;
  if (!hold) throw new TargetFault("The target lacks the `hold` capability, which keeps calls in flight.");
  const sample = await Sample.retain(target, SMALL_BYTES);
  const refused: Range[] = [];
  let started = 0;
  let after = 0;
  async function allHaveArrived(): Promise<boolean> {
    for await (const event of eventsFrom(driver, { token: sample.token, after })) {
      if (event.tool === "read_range" && event.stage === "started") started += 1;
      after = cursorOf(event);
    }
    return started + refused.length >= READS;
  }
  const text = (): string => `of ${number(READS)} reads at once, ${number(refused.length)} were refused as unavailable`;

  await judgedRound(sample, async (lease) => {
    const { transport } = lease.caller.context;
    if ((await lease.open()).outcome !== "ok") return;
    await answerTo("A hold", hold.begin(sample.artifact.id));
    // This keeps the transport from trying again, so that each refusal counts once.
    transport.down = true;
    const reads = Promise.all(
      times(READS, async (index) => {
        const { outcome, silence } = await lease.read(sample.range(index));
        if (outcome === "no answer") throw new TargetFault(`A read got no answer: ${silence}`);
        if (outcome === "unavailable") refused.push(sample.range(index));
      }),
    );
    await Promise.race([reads, poll(allHaveArrived, HUNG_MS)]);
    if (refused.length !== SURPLUS)
      throw new TargetFault(`The limit is not ${number(MAX_CALLS_IN_FLIGHT)} calls: ${text()}.`);
    await answerTo("Ending a hold", hold.end(sample.artifact.id));
    await reads;
    transport.down = false;
    await Promise.all(refused.map((range) => lease.read(range)));
  });
  return [`${text()}; the rest, and those when tried again, got their bytes`];
}
