import { createRequire } from "node:module";
import type { RE2JS } from "re2js";
import { Refusal } from "../../core/refusal.ts";
import { lineAt, withoutLineEnd } from "./text.ts";

/** The engine's time is this, at worst, times the length of the text. */
const MAX_PROGRAM_SIZE = 600;

/** A line without its end, or a stretch of one that is too long to keep. */
export interface Stretch {
  bytes: Buffer;
  beginsLine: boolean;
  endsLine: boolean;
}

export interface Matcher {
  /** An offset in the first of these whole lines that matches, from `from` on, or -1. */
  findLine(lines: Buffer, from: number): number;
  test(stretch: Stretch): boolean;
  /** Where the match begins, in a stretch that has one. */
  locate(stretch: Stretch): number;
}

export function literalMatcher(pattern: string): Matcher {
  const needle = Buffer.from(pattern);
  return {
    findLine: (lines, from) => lines.indexOf(needle, from),
    test: ({ bytes }) => bytes.includes(needle),
    locate: ({ bytes }) => bytes.indexOf(needle),
  };
}

/** RE2 never backtracks, so its time is linear in the text. It is loaded on first use. */
export function regexMatcher(pattern: string): Matcher {
  const engine: typeof import("re2js") = createRequire(import.meta.url)("re2js");
  const compile = (source: string): RE2JS => {
    try {
      return engine.RE2JS.compile(source);
    } catch (error) {
      const advice = "RE2 has no lookaround or backreferences. Mend it, or leave out regex to search for plain text.";
      throw new Refusal("invalid_input", `${advice} The pattern was refused: ${(error as Error).message}.`);
    }
  };
  const whole = compile(pattern);
  if (whole.programSize() > MAX_PROGRAM_SIZE) {
    throw new Refusal("invalid_input", "The pattern is too complex. Use fewer or smaller repetitions such as {500}.");
  }
  // Where a stretch is cut, a match must leave a character over, so that an anchor cannot take the cut for the line's end.
  const padded = new Map<string, RE2JS>([[`(?:${pattern})`, whole]]);
  const regexFor = ({ beginsLine, endsLine }: Stretch): RE2JS => {
    const source = `${beginsLine ? "" : "(?s:.)"}(?:${pattern})${endsLine ? "" : "(?s:.)"}`;
    if (!padded.has(source)) padded.set(source, compile(source));
    return padded.get(source) as RE2JS;
  };
  return {
    findLine(lines, from) {
      for (let at = from; at < lines.length; ) {
        const line = lineAt(lines, at);
        if (whole.test(withoutLineEnd(line).toString())) return at;
        at += line.length;
      }
      return -1;
    },
    test: (stretch) => regexFor(stretch).test(stretch.bytes.toString()),
    locate(stretch) {
      const text = stretch.bytes.toString();
      const match = regexFor(stretch).matcher(text);
      return match.find() ? Math.min(Buffer.byteLength(text.slice(0, match.start())), stretch.bytes.length) : 0;
    },
  };
}
