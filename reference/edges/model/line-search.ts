import { CLIP_BYTES, type Clip, clip, clipAround, type Hits } from "./hits.ts";
import type { Matcher, Stretch } from "./matchers.ts";
import { characterStart, countLineEnds, fitting, LF, lineAt, withoutLineEnd } from "./text.ts";

/** A longer line is searched in stretches of this length, so that memory does not grow with a line. */
export const STRETCH_BYTES = 16_384;
/** Stretches overlap by this much, which is more than any literal pattern has. */
export const OVERLAP_BYTES = 2_048;

/** Finds the matching lines as a pass goes by. */
export class LineSearch {
  /** The lines that have ended so far. */
  lines = 0;
  hasLongLines = false;
  private position = 0;
  /** The line that the last block ended in: its start, what is kept of it, and what is known of the rest. */
  private open: { offset: number; kept: Buffer; head?: Clip; match?: Clip } = { offset: 0, kept: Buffer.alloc(0) };

  constructor(
    private readonly artifactId: string,
    private readonly matcher: Matcher,
    private readonly hits: Hits,
  ) {}

  take(block: Buffer): true {
    const first = block.indexOf(LF) + 1;
    const last = first && block.lastIndexOf(LF) + 1;
    if (first > 0) {
      this.endLine(block.subarray(0, first));
      this.searchLines(block.subarray(first, last));
      this.open = { offset: this.position, kept: Buffer.alloc(0) };
    }
    this.extendLine(block.subarray(last));
    return true;
  }

  /** The last line may have no end. */
  finish(): void {
    if (this.position > this.open.offset) this.endLine(Buffer.alloc(0));
  }

  private extendLine(bytes: Buffer): void {
    const { open } = this;
    this.position += bytes.length;
    open.kept = Buffer.concat([open.kept, bytes]);
    if (open.kept.length <= STRETCH_BYTES) return;
    this.hasLongLines = true;
    this.searchStretch(open.kept.subarray(0, characterStart(open.kept, open.kept.length - 1)), false);
    open.head ??= clip(open.kept);
    open.kept = open.kept.subarray(characterStart(open.kept, open.kept.length - OVERLAP_BYTES - 8));
  }

  private endLine(bytes: Buffer): void {
    const { open } = this;
    this.position += bytes.length;
    open.kept = Buffer.concat([open.kept, bytes]);
    const content = withoutLineEnd(open.kept);
    this.searchStretch(content, true);
    const { match } = open;
    this.lines += 1;
    if (match) this.hits.addMatch(this.lines, open.offset, () => match);
    else if (this.hits.contextWanted > 0) this.hits.addContext(this.lines, open.head ?? clip(content));
  }

  private searchStretch(bytes: Buffer, endsLine: boolean): void {
    const { open } = this;
    const stretch = { bytes, beginsLine: !open.head, endsLine };
    if (!open.match && this.matcher.test(stretch))
      open.match = this.clipMatch(stretch, this.position - open.kept.length);
  }

  /** Most of an output goes this way: whole lines, searched where they lie. */
  private searchLines(lines: Buffer): void {
    const base = this.position;
    for (let at = 0; at < lines.length; ) {
      const hit = this.matcher.findLine(lines, at);
      const start = hit < 0 ? lines.length : hit > at ? lines.lastIndexOf(LF, hit - 1) + 1 : at;
      if (start > at) this.passOver(lines, at, start);
      if (hit < 0) break;
      at = lines.indexOf(LF, hit) + 1;
      this.lines += 1;
      this.hits.addMatch(this.lines, base + start, () => {
        const bytes = withoutLineEnd(lineAt(lines, start));
        return this.clipMatch({ bytes, beginsLine: true, endsLine: true }, base + start);
      });
    }
    this.position += lines.length;
  }

  /** Of lines that do not match, only the first and the last few can be context. */
  private passOver(lines: Buffer, from: number, to: number): void {
    const { hits } = this;
    let at = from;
    const addContext = (): void => {
      const line = lineAt(lines, at);
      at += line.length;
      this.lines += 1;
      hits.addContext(this.lines, clip(withoutLineEnd(line)));
    };
    while (hits.contextOwed > 0 && at < to) addContext();
    let lastFew = to;
    for (let count = 0; count < hits.contextWanted && lastFew > at; count++) {
      lastFew = lastFew < 2 ? 0 : lines.lastIndexOf(LF, lastFew - 2) + 1;
    }
    this.lines += countLineEnds(lines, at, lastFew);
    for (at = lastFew; at < to; ) addContext();
  }

  private clipMatch(stretch: Stretch, offset: number): Clip {
    const { bytes, beginsLine, endsLine } = stretch;
    if (beginsLine && endsLine && fitting(bytes, CLIP_BYTES).length === bytes.length) return clip(bytes);
    return clipAround(this.artifactId, bytes, this.matcher.locate(stretch), offset);
  }
}
