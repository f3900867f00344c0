export const UNITS = ["lines", "bytes", "code points", "UTF-16 units"] as const;
export type Unit = (typeof UNITS)[number];

/** Characters are counted from the nearest multiple of this many bytes. */
const STRIDE = 4096;

/** How many of the ascending values are below the bound. */
function countBelow(values: number[], bound: number): number {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((values[middle] as number) < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** How many units begin at this byte. */
const unitsAt = (byte: number, unit: Unit): number =>
  (byte & 0xc0) === 0x80 ? 0 : byte >= 0xf0 && unit === "UTF-16 units" ? 2 : 1;

/** A generated file. An offset counts bytes, and a position counts units, both from 0. */
export class FileText {
  private readonly lineStarts: number[] = [];
  private readonly strides = new Map<Unit, number[]>();

  /** `bytes` holds one byte in each character. */
  constructor(
    readonly tag: string,
    readonly bytes: string,
  ) {
    for (let at = 0; at < bytes.length; at = bytes.indexOf("\n", at) + 1 || bytes.length) this.lineStarts.push(at);
  }

  get size(): number {
    return this.bytes.length;
  }

  /** Whether a reader may count one more, empty line. */
  get hasEmptyEnd(): boolean {
    return this.size === 0 || this.bytes.endsWith("\n");
  }

  /** The file as it is, and as a reader sees it that turns CR LF, a lone CR, or both into LF before it counts. */
  interpretations(): FileText[] {
    if (!this.bytes.includes("\r")) return [this];
    const normalised = new Set([/\r\n/g, /\r(?!\n)/g, /\r\n?/g].map((end) => this.bytes.replace(end, "\n")));
    normalised.delete(this.bytes);
    return [this, ...[...normalised].map((bytes) => new FileText(this.tag, bytes))];
  }

  /** The offset of a mark that names this line, or -1. */
  find(mark: string, line: number): number {
    return this.bytes.indexOf(mark, this.lineStarts[line - 1] ?? this.size);
  }

  total(unit: Unit): number {
    return this.positionOf(unit, this.size);
  }

  /** How many units begin before the offset. */
  positionOf(unit: Unit, offset: number): number {
    if (unit === "lines") return countBelow(this.lineStarts, offset);
    const end = Math.min(offset, this.size);
    if (unit === "bytes") return end;
    const stride = Math.floor(end / STRIDE);
    let position = this.stridesOf(unit)[stride] as number;
    for (let at = stride * STRIDE; at < end; at++) position += unitsAt(this.bytes.charCodeAt(at), unit);
    return position;
  }

  /** Where a unit begins, or the file's size. The second half of a UTF-16 pair begins within its character. */
  offsetOf(unit: Unit, position: number): number {
    if (position <= 0) return 0;
    if (unit === "lines") return this.lineStarts[position] ?? this.size;
    if (unit === "bytes") return Math.min(position, this.size);
    const strides = this.stridesOf(unit);
    const stride = countBelow(strides, position) - 1;
    let passed = strides[stride] as number;
    for (let at = stride * STRIDE; at < this.size; at++) {
      const units = unitsAt(this.bytes.charCodeAt(at), unit);
      if (passed + units > position) return passed === position ? at : at + 2;
      passed += units;
    }
    return this.size;
  }

  lineAt(offset: number): number {
    return this.positionOf("lines", offset + 1) - 1;
  }

  /** Where the text of the line at this offset ends, before its line end. */
  endOfLineAt(offset: number): number {
    const next = this.offsetOf("lines", this.lineAt(offset) + 1);
    return next - (/\r?\n$/.exec(this.bytes.slice(Math.max(0, next - 2), next))?.[0].length ?? 0);
  }

  splitsCharacter(offset: number): boolean {
    return (this.bytes.charCodeAt(offset) & 0xc0) === 0x80;
  }

  /** The nearest offset at or before this one that splits no character. */
  startOfCharacter(offset: number): number {
    return this.splitsCharacter(offset) ? this.startOfCharacter(offset - 1) : offset;
  }

  private stridesOf(unit: Unit): number[] {
    const known = this.strides.get(unit);
    if (known) return known;
    const strides: number[] = [];
    for (let at = 0, passed = 0; at <= this.size; at++) {
      if (at % STRIDE === 0) strides.push(passed);
      passed += unitsAt(this.bytes.charCodeAt(at), unit);
    }
    this.strides.set(unit, strides);
    return strides;
  }
}
