import type { Finding } from "../finding.ts";
import { boundsOf, isTrue, type Meaning, meaningsOf, roleOf } from "./labels.ts";
import type { Stated } from "./remarks.ts";
import { lineLabels, type Sample, type Style } from "./style.ts";

/** What the numbers of one answer come to. */
export interface Accounts {
  falseLabel?: Finding;
  falseTotal?: Finding;
  /** What its true numbers stand for. */
  shown: Set<Meaning["of"]>;
}

const nameOf = ({ slot, sentence, value }: Stated<number>): string =>
  sentence === undefined ? `${slot}: ${value}` : `${value} in ${JSON.stringify(sentence.trim())}`;

function falseLineNumber({ file, excerpt }: Sample, { firstLineNumber }: Style): Finding | undefined {
  if (!excerpt || firstLineNumber === undefined) return undefined;
  const wrong = lineLabels(file, excerpt).find(({ line, numbers }) => !numbers.includes(line + firstLineNumber));
  return (
    wrong && {
      requirement: "paging.labels",
      kind: "line number",
      message: "a line has another line's number",
      expected: `the number ${wrong.line + firstLineNumber}`,
      actual: `the number ${wrong.numbers[0]}`,
    }
  );
}

function falseNumber(stated: Stated<number>, meanings: Meaning[], sample: Sample): Finding {
  const likeliest = meanings.find(({ unit }) => unit === sample.addressing.unit) ?? (meanings[0] as Meaning);
  const { of, unit } = likeliest;
  const isTotal = ["total", "pages", "rest"].includes(of);
  const bounds = meanings.flatMap((it) => (it.of === of && it.unit === unit ? (boundsOf(it, sample) ?? []) : []));
  const [least, most] = [Math.min(...bounds), Math.max(...bounds)];
  return {
    requirement: isTotal ? "paging.totals" : "paging.labels",
    kind: `${of} in ${unit}`,
    message: isTotal ? "a total is not that of the file" : "a label is not true of the content",
    expected: least === most ? `${least}` : `${least} ${most - least > 1 ? "to" : "or"} ${most}`,
    actual: nameOf(stated),
  };
}

/**
 * Judges each number whose meaning is known, from first contact or from the words around it. Where something was cut, a
 * number that first contact did not see may be about the cut, and is left alone.
 */
export function judgeNumbers(sample: Sample, style: Style, hasCuts: boolean): Accounts {
  const accounts: Accounts = { falseLabel: falseLineNumber(sample, style), shown: new Set() };
  if (sample.excerpt && style.firstLineNumber !== undefined) accounts.shown.add("first");
  for (const stated of sample.remarks.numbers) {
    const [role, learned] = [roleOf(stated), style.meanings.get(stated.slot)];
    if (role === "next" || role === "setting" || stated.value < 0) continue;
    const meanings = (learned ?? meaningsOf(stated, sample.addressing)).filter((it) => boundsOf(it, sample));
    const holding = meanings.filter((meaning) => isTrue(meaning, stated.value, sample));
    const isKnown = learned !== undefined || role !== undefined;
    if (isKnown) for (const { of } of holding) accounts.shown.add(of);
    const claims = meanings.filter(({ of }) => !of.endsWith("as sent"));
    if (!isKnown || holding.length > 0 || claims.length === 0) continue;
    const isTotal =
      claims.every(({ of }) => of === "total" || of === "pages") && (learned || stated.sentence === undefined);
    if ((hasCuts || !sample.excerpt) && !isTotal) continue;
    if (hasCuts && stated.sentence !== undefined) continue;
    const found = falseNumber(stated, claims, sample);
    if (found.requirement === "paging.totals") accounts.falseTotal ??= found;
    else accounts.falseLabel ??= found;
  }
  return accounts;
}
