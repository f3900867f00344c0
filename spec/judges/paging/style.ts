import { type Excerpt, endOf, gutterOf, LINE_END } from "./align.ts";
import type { FileText } from "./file-text.ts";
import { isTrue, type Meaning, meaningsOf, roleOf, type Sighting } from "./labels.ts";
import { hintsAtMore, type Remarks } from "./remarks.ts";

/** How a reader writes its answers, as first contact saw it. It is then held to that. */
export interface Style {
  /** The words of answers that reach the end of the file. */
  wordsAtEnd: Set<string>;
  /** The words of all ordinary answers. */
  words: Set<string>;
  /** What each of its numbers stood for every time. */
  meanings: Map<string, Meaning[]>;
  /** What its numbers claim to be, truly or not. */
  claims: Set<string>;
  /** Whether it writes anything before or after each line. */
  framesLines: boolean;
  /** The number that it gives to a file's first line, if it numbers lines. */
  firstLineNumber?: number;
  /** Whether it says so whenever the file goes on, and only then. */
  signalsMore: boolean;
}

export interface Sample extends Sighting {
  excerpt?: Excerpt;
  remarks: Remarks;
}

export const NO_STYLE: Style = {
  wordsAtEnd: new Set(),
  words: new Set(),
  meanings: new Map(),
  claims: new Set(),
  framesLines: true,
  signalsMore: false,
};

/** The numbers before each line that an excerpt holds from its beginning. */
export function lineLabels(file: FileText, excerpt: Excerpt): { line: number; numbers: number[] }[] {
  return excerpt.fragments.flatMap((fragment) => {
    const line = file.lineAt(fragment.from);
    const indent = file.bytes.slice(file.offsetOf("lines", line), fragment.from);
    const numbers = /^\s*$/.test(indent) ? gutterOf(excerpt.body, fragment).match(/\d+(?:,\d{3})*/g) : null;
    return numbers
      ? { line, numbers: numbers.flatMap((it) => [it.replaceAll(",", ""), ...it.split(",")]).map(Number) }
      : [];
  });
}

/** Numbers that go up by one from line to line are line numbers, whether they are right or not. */
function firstLineNumberOf(samples: Sample[]): number | undefined {
  const lists = samples.map(({ file, excerpt }) => (excerpt ? lineLabels(file, excerpt).slice(1) : []));
  const steps = lists.flatMap((labels) =>
    labels.slice(1).map(({ numbers }, index) => numbers.some((it) => labels[index]?.numbers.includes(it - 1))),
  );
  if (steps.length < 2 || steps.filter(Boolean).length < steps.length * 0.8) return undefined;
  const isFromZero = lists.flat().every(({ line, numbers }) => numbers.includes(line));
  const { kind, unit, base } = (samples[0] as Sample).addressing;
  return isFromZero && !(unit === "lines" && base === 1 && kind !== "page") ? 0 : 1;
}

function meaningsSeen(samples: Sample[]): Map<string, Meaning[]> {
  const seen = new Map<string, { meanings: Meaning[]; values: Set<number> }>();
  for (const sample of samples.filter(({ excerpt }) => excerpt))
    for (const stated of sample.remarks.numbers) {
      const known = seen.get(stated.slot) ?? { meanings: meaningsOf(stated, sample.addressing), values: new Set() };
      known.meanings = known.meanings.filter((meaning) => isTrue(meaning, stated.value, sample));
      seen.set(stated.slot, { ...known, values: known.values.add(stated.value) });
    }
  // One value could agree with a meaning by chance.
  const sure = [...seen].filter(([, { meanings, values }]) => meanings.length > 0 && values.size > 1);
  return new Map(sure.map(([slot, { meanings }]) => [slot, meanings]));
}

const framesLines = ({ body, fragments }: Excerpt): boolean =>
  fragments.slice(1).some((it, index) => {
    const between = body.bytes.slice(endOf(fragments[index] ?? it), it.at);
    return between.split(LINE_END).some((row) => row !== "");
  });

/** Learns a reader's style from its answers to plain calls on plain files. */
export function styleOf(samples: Sample[]): Style {
  const served = samples.filter(({ excerpt }) => excerpt);
  const atEnd = served.filter(({ file, excerpt }) => excerpt?.reach.to === file.size);
  const before = served.filter((it) => !atEnd.includes(it));
  const wordsOf = (some: Sample[]): Set<string> => new Set(some.flatMap(({ remarks }) => [...remarks.words]));
  const meanings = meaningsSeen(samples);
  const hints = ({ remarks }: Sample): boolean => hintsAtMore(remarks);
  return {
    wordsAtEnd: wordsOf(atEnd),
    words: wordsOf(served),
    meanings,
    claims: new Set([
      ...[...meanings.values()].flat().map(({ of }) => of),
      ...served.flatMap(({ remarks }) => remarks.numbers.flatMap((it) => roleOf(it) ?? [])),
    ]),
    framesLines:
      served.some(({ excerpt }) => excerpt && framesLines(excerpt)) ||
      served.every(({ excerpt }) => excerpt?.fragments.length === 1),
    firstLineNumber: firstLineNumberOf(served),
    signalsMore: before.length > 0 && before.every(hints) && !atEnd.every(hints),
  };
}
