import { align, type Excerpt } from "./align.ts";
import type { FileText } from "./file-text.ts";
import { marksIn } from "./marks.ts";
import { remarksOf } from "./remarks.ts";
import type { Sample } from "./style.ts";
import { type Answer, type Unpacked, unpack } from "./unpack.ts";
import type { Addressing, Values } from "./window.ts";

export interface Call {
  file: FileText;
  /** What the file was called in the call, longest first. */
  names: string[];
  addressing: Addressing;
  values: Values;
}

/** An answer, taken apart. */
export interface Reading extends Sample {
  refused: boolean;
  unpacked: Unpacked;
  /** Each copy of content in the answer, the longest first. That one is `excerpt`. */
  excerpts: Excerpt[];
  /** A mark of another file. */
  foreignMark?: string;
}

const lengthOf = ({ fragments }: Excerpt): number => fragments.reduce((sum, { from, to }) => sum + to - from, 0);

function foreignMarkIn({ bodies }: Unpacked, tag: string): string | undefined {
  for (const { bytes } of bodies) for (const [mark, its] of marksIn(bytes)) if (its !== tag) return mark;
  return undefined;
}

export function readingOf({ file, names, addressing, values }: Call, answer: Answer): Reading {
  const unpacked = unpack(answer);
  const distinct = unpacked.bodies.filter(
    (body, index, all) => all.findIndex((it) => it.bytes === body.bytes) === index,
  );
  const excerpts = distinct.flatMap((body) => align(file, body) ?? []).sort((a, b) => lengthOf(b) - lengthOf(a));
  const prose = [...excerpts.flatMap(({ header, footer }) => [header, footer]), ...unpacked.prose];
  return {
    file,
    addressing,
    values,
    refused: answer.refused,
    unpacked,
    excerpts,
    excerpt: excerpts[0],
    foreignMark: foreignMarkIn(unpacked, file.tag),
    remarks: remarksOf(prose, unpacked.fields, names),
  };
}
