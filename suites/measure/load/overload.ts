import { number } from "../../../reports/text.ts";
import { cursorOf, outcomeOf } from "../../../spec/judges/history.ts";
import { HUNG_MS } from "../../../spec/limits.ts";
import { poll } from "../../targets/clock.ts";
import type { Target } from "../../targets/target.ts";
import { SMALL_BYTES } from "../bench/measures.ts";
import { answerTo, Sample, TargetFault } from "../bench/sample.ts";
import { eventsFrom } from "./ledger.ts";

/** As docs/performance.md states it. */
const MAX_CALLS_IN_FLIGHT = 4_096;
const SURPLUS = 100;

/** Holds more reads in their pass than the reference takes. The surplus must be refused, and succeed on a retry. */
export async function overload({ driver }: Target): Promise<string[]> {
  const { hold } = driver;
  if (!hold) throw new TargetFault("The target lacks the `hold` capability, which keeps calls in flight.");
  let refused = 0;
  let release = (): void => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const sample = await Sample.retain(driver, SMALL_BYTES, async (call) => {
    const reply = await driver.call(call);
    if (outcomeOf(reply) !== "unavailable") return reply;
    refused += 1;
    return released.then(() => reply);
  });
  const lease = await sample.open();
  await answerTo("A hold", hold.begin(sample.handle.artifact_id));
  const reads = Promise.all(
    Array.from({ length: MAX_CALLS_IN_FLIGHT + SURPLUS }, (_, index) => sample.read(lease, sample.range(index))),
  );
  let started = 0;
  let after = 0;
  async function allHaveArrived(): Promise<boolean> {
    for await (const event of eventsFrom(driver, { token: sample.token, after })) {
      if (event.tool === "read_range" && event.stage === "started") started += 1;
      after = cursorOf(event);
    }
    return started + refused >= MAX_CALLS_IN_FLIGHT + SURPLUS;
  }
  await Promise.race([reads, poll(allHaveArrived, HUNG_MS)]);
  const text = `of ${number(MAX_CALLS_IN_FLIGHT + SURPLUS)} reads at once, ${number(refused)} were refused as unavailable`;
  if (refused !== SURPLUS) throw new TargetFault(`The limit is not ${number(MAX_CALLS_IN_FLIGHT)} calls: ${text}.`);
  await answerTo("Ending a hold", hold.end(sample.handle.artifact_id));
  release();
  await reads;
  return [`${text}; the rest, and those when tried again, got their bytes`];
}
