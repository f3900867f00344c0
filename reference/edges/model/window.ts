import { countLineEnds, LF } from "./text.ts";

/** Several answers' worth, so that the last lines are usually found in one pass. */
export const WINDOW_BYTES = 65_536;

export interface Place {
  offset: number;
  /** The number of the line that the offset lies in. */
  line: number;
  beginsLine: boolean;
}

/** Counts an output's lines as a pass goes by, and keeps the bytes that follow one line's start or one offset. */
export class LineWindow {
  /** Unset if the output ends before it. */
  start?: Place;
  private readonly kept = Buffer.allocUnsafe(WINDOW_BYTES);
  private keptLength = 0;
  private position = 0;
  private lineEnds = 0;
  private isAtLineStart = true;

  constructor(private readonly wanted: { line: number } | { offset: number }) {}

  get bytes(): Buffer {
    return this.kept.subarray(0, this.keptLength);
  }

  get totalLines(): number {
    return this.lineEnds + (this.isAtLineStart ? 0 : 1);
  }

  take(block: Buffer): true {
    const lineEnds = countLineEnds(block);
    this.start ??= this.find(block, lineEnds);
    if (this.start && this.keptLength < WINDOW_BYTES) {
      this.keptLength += block.copy(this.kept, this.keptLength, Math.max(this.start.offset - this.position, 0));
    }
    this.position += block.length;
    this.lineEnds += lineEnds;
    this.isAtLineStart = block[block.length - 1] === LF;
    return true;
  }

  private find(block: Buffer, lineEnds: number): Place | undefined {
    if ("line" in this.wanted) {
      const { line } = this.wanted;
      if (this.lineEnds + lineEnds < line - 1) return undefined;
      return { offset: this.position + afterLineEnds(block, line - 1 - this.lineEnds), line, beginsLine: true };
    }
    const { offset } = this.wanted;
    const at = offset - this.position;
    if (at >= block.length) return undefined;
    const beginsLine = at === 0 ? this.isAtLineStart : block[at - 1] === LF;
    return { offset, line: this.lineEnds + countLineEnds(block, 0, at) + 1, beginsLine };
  }
}

export function afterLineEnds(bytes: Buffer, count: number): number {
  let at = 0;
  for (let passed = 0; passed < count; passed++) at = bytes.indexOf(LF, at) + 1;
  return at;
}
