import type { Counterexample, ShownExchange } from "../../spec/schemas/report.ts";

const MOST_STEPS = 40;
const MOST_EXCHANGES = 4;

/** Rendered only for a failure, since most cases pass. */
export interface Step {
  /** For a step that took time, by the harness's clock. Any other happened as it was added. */
  sentAt?: number;
  answeredAt?: number;
  caller?: string;
  text(): string;

  exchange?(): ShownExchange;
}

export type Narration = Pick<Counterexample, "steps" | "exchanges" | "wrong_step" | "timeline">;

interface Placed {
  step: Step;
  from: number;
  to: number;
}

/** The steps that were sent before the culprit was answered, in the order of their sending. */
function place(added: { step: Step; at: number }[], culprit?: Step): Placed[] {
  const unlisted =
    culprit && !added.some(({ step }) => step === culprit) ? [{ step: culprit, at: added.at(-1)?.at ?? 0 }] : [];
  return [...added, ...unlisted]
    .map(({ step, at }) => ({ step, from: step.sentAt ?? at, to: step.answeredAt ?? at }))
    .filter(({ from }) => from <= (culprit?.answeredAt ?? Infinity))
    .sort((a, b) => a.from - b.from);
}

/** Tells a case up to its finding: what was sent when, what overlapped, and which step is wrong. */
export function narrate(added: { step: Step; at: number }[], culprit?: Step): Narration {
  const all = place(added, culprit);
  const wrongAt = all.findIndex(({ step }) => step === culprit);
  const half = MOST_STEPS / 2;
  // The later half must hold the wrong step.
  const resume = Math.max(Math.min(all.length - half + 1, wrongAt < half ? Infinity : wrongAt), half);
  const skipped = all.length > MOST_STEPS ? resume - half : 0;
  const gap = {
    step: { text: () => `… ${skipped} more steps …` },
    from: all[half]?.from ?? 0,
    to: all[half]?.from ?? 0,
  };
  const shown: Placed[] =
    skipped > 0 ? [...all.slice(0, half), gap, ...all.slice(resume)].slice(0, MOST_STEPS) : all.slice(0, MOST_STEPS);
  const steps = shown.map(({ step, to }, index) => {
    const overlapped = shown.findLastIndex(({ from }) => from < to);
    return overlapped > index ? `${step.text()} (answered after step ${overlapped + 1} began)` : step.text();
  });
  const since = (time: number): number => Math.round((time - (all[0]?.from ?? 0)) * 10) / 10;
  const withExchange = (culprit ? all.slice(0, wrongAt + 1) : all).filter(({ step }) => step.exchange);
  return {
    steps,
    wrong_step: shown.findIndex(({ step }) => step === culprit) + 1 || undefined,
    timeline: shown.map(({ step, from, to }) => ({
      caller: step.caller,
      sent_ms: since(from),
      answered_ms: since(to),
    })),
    exchanges: withExchange.slice(-MOST_EXCHANGES).flatMap(({ step }) => step.exchange?.() ?? []),
  };
}
