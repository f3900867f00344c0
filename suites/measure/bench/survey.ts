import type { Target } from "../../targets/target.ts";
import {
  oneRead,
  RATE_IN_FLIGHT,
  readMany,
  readsPerSecond,
  SMALL_BYTES,
  tailDuring,
  wholeTransfer,
} from "./measures.ts";
import { Sample } from "./sample.ts";

export interface Plan {
  sizes: number[];
  inFlight: number[];
  /** No read is begun after this long in one measurement. */
  limitMs: number;
}

export interface Figure {
  measure: "one_read" | "download" | "transfer" | "read_rate" | "small_read_p99";
  byte_length: number;
  in_flight: number;
  /** For `read_rate`, the time between answers. Null where it was not measured. */
  ms: number | null;
  bare_pass_ms: number | null;
  /** `ms` over `bare_pass_ms`. */
  ratio: number | null;
  /** `estimated` is scaled up from the part of a download that fitted the time. */
  provenance: "measured" | "estimated" | "unavailable";
  note?: string;
}

interface Timed {
  sample: Sample;
  readMs: number;
  barePassMs: number;
}

type Place = Pick<Figure, "measure" | "byte_length" | "in_flight">;

/** Reads in flight must be waited for, so none are sent that could overrun the limit by more than this factor. */
const OVERRUN = 2;

const measured = (place: Place, ms: number, bare_pass_ms: number): Figure => ({
  ...place,
  ms,
  bare_pass_ms,
  ratio: ms / bare_pass_ms,
  provenance: "measured",
});

const leftOut = (place: Place, note: string): Figure => ({
  ...place,
  ms: null,
  bare_pass_ms: null,
  ratio: null,
  provenance: "unavailable",
  note,
});

const TOO_SLOW = "that many reads could take too long: raise --seconds";

async function time(target: Target, size: number, limitMs: number): Promise<Timed> {
  const sample = await Sample.retain(target, size);
  const { ms, barePassMs } = await oneRead(sample, limitMs);
  return { sample, readMs: ms, barePassMs };
}

/** From the fewest in flight up. What a read cost in one download bounds what the next one's reads can take. */
async function downloads({ sample, readMs, barePassMs }: Timed, { inFlight, limitMs }: Plan): Promise<Figure[]> {
  const count = sample.rangeCount;
  const figures: Figure[] = [];
  let msPerRead = readMs;
  for (const in_flight of new Set(inFlight.map((it) => Math.min(it, count)).sort((a, b) => a - b))) {
    const place: Place = { measure: "download", byte_length: sample.artifact.size, in_flight };
    if (msPerRead * in_flight > limitMs * OVERRUN) {
      figures.push(leftOut(place, TOO_SLOW));
      continue;
    }
    const { done, ms } = await readMany(sample, { inFlight: in_flight, count, limitMs });
    msPerRead = ms / done;
    const part = { provenance: "estimated", note: `estimated from ${done} of ${count} ranges` } as const;
    figures.push({ ...measured(place, msPerRead * count, barePassMs), ...(done < count && part) });
  }
  return figures;
}

async function rate({ sample, readMs, barePassMs }: Timed, limitMs: number): Promise<Figure> {
  const place: Place = { measure: "read_rate", byte_length: SMALL_BYTES, in_flight: RATE_IN_FLIGHT };
  if (readMs * RATE_IN_FLIGHT > limitMs * OVERRUN) return leftOut(place, TOO_SLOW);
  const perSecond = await readsPerSecond(sample, RATE_IN_FLIGHT, limitMs);
  return { ...measured(place, 1000 / perSecond, barePassMs), note: `${Math.round(perSecond)} reads a second` };
}

async function tail(small: Timed, large: Sample, inFlight: number, limitMs: number): Promise<Figure> {
  const download = (): Promise<unknown> => readMany(large, { inFlight, count: large.rangeCount, limitMs });
  const { ms, reads } = await tailDuring(small.sample, download);
  return {
    ...measured({ measure: "small_read_p99", byte_length: SMALL_BYTES, in_flight: 1 }, ms, small.barePassMs),
    note: `of ${reads} reads, while another workspace downloads ${large.artifact.size} bytes, ${inFlight} in flight`,
  };
}

/** Takes every figure of `rangecheck bench`, and yields each as it comes. */
export async function* survey(target: Target, maxBytes: number, plan: Plan): AsyncIterable<Figure> {
  const small = await time(target, SMALL_BYTES, plan.limitMs);
  let heaviest = { sample: small.sample, inFlight: 1 };
  for (const byte_length of [...new Set(plan.sizes)].sort((a, b) => a - b)) {
    const place: Place = { measure: "one_read", byte_length, in_flight: 1 };
    if (byte_length > maxBytes) {
      yield leftOut(place, `the target's max_artifact_bytes is ${maxBytes}`);
      continue;
    }
    const sized = await time(target, byte_length, plan.limitMs);
    yield measured(place, sized.readMs, sized.barePassMs);
    const figures = await downloads(sized, plan);
    yield* figures;
    const transfer = await wholeTransfer(sized.sample, plan.limitMs);
    if (transfer) yield measured({ ...place, measure: "transfer" }, ...transfer);
    heaviest = { sample: sized.sample, inFlight: figures.findLast(({ ms }) => ms !== null)?.in_flight ?? 1 };
  }
  yield await rate(small, plan.limitMs);
  const { sample, inFlight } = heaviest;
  yield await tail(
    small,
    sample === small.sample ? await Sample.retain(target, SMALL_BYTES) : sample,
    inFlight,
    plan.limitMs,
  );
}
