import { isUtf8 } from "node:buffer";
import { writeCursor } from "./cursor.ts";
import { characterStart, fitting, LINES_BUDGET, sizeInJson } from "./text.ts";

const MATCHES_PER_PAGE = 20;
/** What is shown of a longer line, as JSON. */
export const CLIP_BYTES = 380;
const CLIP_LEAD_BYTES = 120;
const CONTEXT_ROW_BYTES = CLIP_BYTES + 40;

/** What is shown of a line. It holds nothing of the block that it came from. */
export interface Clip {
  text: string;
  isValid: boolean;
}

/** The start of a line. */
export function clip(content: Buffer): Clip {
  const shown = fitting(content, CLIP_BYTES);
  return { text: shown.length < content.length ? `${shown}… [truncated]` : `${shown}`, isValid: isUtf8(shown) };
}

/** The part of a long line around `at`, with the cursor that reads on from there. `offset` is that of `bytes`. */
export function clipAround(artifactId: string, bytes: Buffer, at: number, offset: number): Clip {
  const from = characterStart(bytes, Math.max(at - CLIP_LEAD_BYTES, 0));
  const shown = fitting(bytes.subarray(from), CLIP_BYTES);
  const note = `[part of a longer line; read_output shows it from here with cursor "${writeCursor(artifactId, offset + from, 1)}"]`;
  return { text: `…${shown}… ${note}`, isValid: isUtf8(shown) };
}

/** Counts all the matching lines, and keeps one page of them with their context. */
export class Hits {
  total = 0;
  /** How many lie before the page. */
  earlier = 0;
  shown = 0;
  /** The offset of the first that did not fit. */
  next?: number;
  isValid = true;
  readonly rows: string[] = [];
  /** How many more lines are wanted after the last match. */
  contextOwed = 0;
  private recent: [number, Clip][] = [];
  private budget = LINES_BUDGET;
  private lastLine = 0;

  constructor(
    private readonly context: number,
    private readonly from: number,
  ) {}

  /** How many of the lines before the next match may be shown. */
  get contextWanted(): number {
    return this.next === undefined ? this.context : 0;
  }

  addMatch(line: number, offset: number, clipped: () => Clip): void {
    this.total += 1;
    if (offset < this.from) this.earlier += 1;
    else if (this.next === undefined) this.show(line, offset, clipped());
    if (this.recent.length > 0) this.recent = [];
  }

  addContext(line: number, clipped: Clip): void {
    if (this.contextOwed > 0) {
      this.contextOwed -= 1;
      this.addRow(line, "-", clipped);
    } else if (this.recent.push([line, clipped]) > this.contextWanted) this.recent.shift();
  }

  private show(line: number, offset: number, clipped: Clip): void {
    const needed = sizeInJson(clipped.text) + (this.recent.length + this.context) * CONTEXT_ROW_BYTES;
    if (this.shown > 0 && (this.shown === MATCHES_PER_PAGE || needed > this.budget)) {
      this.next = offset;
      this.contextOwed = 0;
      return;
    }
    for (const [before, text] of this.recent) this.addRow(before, "-", text);
    this.addRow(line, ":", clipped);
    this.shown += 1;
    this.contextOwed = this.context;
  }

  private addRow(line: number, mark: string, { text, isValid }: Clip): void {
    if (this.context > 0 && this.rows.length > 0 && line > this.lastLine + 1) this.rows.push("--");
    const row = `${line}${mark}${text}`;
    this.rows.push(row);
    this.budget -= sizeInJson(`--${row}`);
    this.lastLine = line;
    this.isValid &&= isValid;
  }
}
