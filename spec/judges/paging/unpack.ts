import { isObject } from "../finding.ts";
import { MARK, toBytes } from "./marks.ts";

/** What a reader answered, whatever carried it. */
export interface Answer {
  refused: boolean;
  /** Its blocks of text, in order. */
  texts: string[];
  /** What it gave as structure: JSON, in which bytes may stand as they are. */
  data?: unknown;
}

/** A stretch of an answer that holds marks, as bytes. */
export interface Body {
  bytes: string;
  /** It was returned as bytes, and so may split a character. */
  binary: boolean;
  /** It was joined from several blocks, which may divide a line. */
  joined?: boolean;
}

export interface Field {
  /** The keys that lead to it, with dots between. */
  key: string;
  value: string | number | boolean;
}

/** An answer with its JSON and its encodings undone. */
export interface Unpacked {
  bodies: Body[];
  fields: Field[];
  /** Text that holds no mark. */
  prose: string[];
  /** All that might be content too short to hold a mark, as bytes. */
  scraps: string[];
}

const MOST_DEPTH = 12;
const LINE_NUMBER_KEY = /^(n|i|l|ln|no|nr|num|number|index|line|line_?(no|nr|num|number|index))$/i;
/** Rows that are nothing but base64 belong together. Anywhere else it is one word. */
const ENCODED = [/(?<![^\n])(?:[\w+/-]{60,76}\r?\n)+[\w+/-]*={0,2}(?![^\r\n])/g, /[\w+/-]{2,}={0,2}/g];

const holdsMark = (value: unknown): value is string => typeof value === "string" && MARK.test(value);
const joinRows = (rows: string[]): string =>
  rows.map((row, index) => (row.endsWith("\n") || index === rows.length - 1 ? row : `${row}\n`)).join("");

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** JSON that is the whole text, or each of its rows, or stands between a header and a footer. */
function jsonIn(text: string): { value: unknown; around: string } | undefined {
  const whole = /^\s*["[{]/.test(text) ? parsed(text) : undefined;
  if (whole !== undefined) return { value: whole, around: "" };
  const rows = text.split("\n");
  const objects = rows.map((row) => (row.startsWith('{"') ? parsed(row) : undefined));
  const others = rows.filter((_row, index) => objects[index] === undefined).join("\n");
  if (objects.filter(isObject).length > 1 && !MARK.test(others))
    return { value: objects.filter(isObject), around: others };
  for (const [opening, closing] of [[/^\[\s*["[{]/m, "]"] as const, [/\{\s*"/, "}"] as const]) {
    const [from, to] = [text.search(opening), text.lastIndexOf(closing) + 1];
    const value = from < 0 ? undefined : parsed(text.slice(from, to));
    if (value !== undefined) return { value, around: text.slice(0, from) + text.slice(to) };
  }
  return undefined;
}

/** A list of lines as rows of text, each with its number if it has one. */
function rowsOf(list: unknown[]): string[] | undefined {
  if (list.every((it) => typeof it === "string")) return list.some(holdsMark) ? list : undefined;
  const entries = list.map((it) => (typeof it === "object" && it !== null ? Object.entries(it) : []));
  const [textKey] = entries.flat().find(([, value]) => holdsMark(value)) ?? [];
  if (textKey === undefined) return undefined;
  return entries.map((entry) => {
    const text = String(entry.find(([key]) => key === textKey)?.[1] ?? "");
    const label = entry.find(([key, value]) => typeof value === "number" && (key === "0" || LINE_NUMBER_KEY.test(key)));
    return label && !text.trimEnd().includes("\n") ? `${label[1]}→${text}` : text;
  });
}

class Unpacker implements Unpacked {
  readonly bodies: Body[] = [];
  readonly fields: Field[] = [];
  readonly prose: string[] = [];
  readonly scraps: string[] = [];

  addTexts(texts: string[], key: string, depth: number): void {
    const plain = texts.flatMap((text) => {
      const json = depth < MOST_DEPTH ? jsonIn(text) : undefined;
      if (json) this.add(json.value, key, depth + 1);
      return json ? json.around || [] : text;
    });
    const text = joinRows(plain);
    if (MARK.test(text)) {
      this.bodies.push({ bytes: toBytes(text), binary: false, joined: plain.filter(holdsMark).length > 1 });
      return;
    }
    const rest = ENCODED.reduce((left, pattern) => left.replace(pattern, (word) => this.decode(word)), text);
    this.scraps.push(toBytes(text));
    if (key !== "" && rest !== "") this.fields.push({ key, value: rest });
    if (key === "" || /\s/.test(rest)) this.prose.push(rest);
  }

  add(value: unknown, key: string, depth: number): void {
    if (typeof value === "string") this.addTexts([value], key, depth);
    else if (typeof value === "number" || typeof value === "boolean") this.fields.push({ key, value });
    else if (value instanceof Uint8Array) this.addBytes(toBytes(value));
    else if (typeof value === "object" && value !== null && depth < MOST_DEPTH) this.addMembers(value, key, depth + 1);
  }

  private addMembers(value: object, key: string, depth: number): void {
    const entries = Object.entries(value);
    const isList = Array.isArray(value);
    const byNumber = !isList && entries.every(([name]) => /^\d+$/.test(name));
    const rows = isList ? rowsOf(value) : byNumber ? rowsOf(entries.map(([name, it]) => [+name, it])) : undefined;
    if (rows) this.addTexts([joinRows(rows)], key, depth);
    for (const [name, member] of entries) {
      const inner = isList && (rows || entries.length > 2) ? key : `${key}${key && "."}${name}`;
      // Of a list of lines, only a flag or a lone entry's numbers say something about the whole.
      const isKept = (it: unknown): boolean => it === true || (entries.length === 1 && !holdsMark(it));
      if (!rows) this.add(member, inner, depth);
      else if (isObject(member))
        this.add(Object.fromEntries(Object.entries(member).filter(([, it]) => isKept(it))), inner, depth);
    }
  }

  private addBytes(bytes: string): boolean {
    const isContent = MARK.test(bytes);
    if (isContent) this.bodies.push({ bytes, binary: true });
    else this.scraps.push(bytes);
    return isContent;
  }

  /** Gives nothing in place of a word that is encoded content. */
  private decode(word: string): string {
    const encodings: BufferEncoding[] = /^[0-9a-f]+$/i.test(word) ? ["hex", "base64"] : ["base64"];
    return encodings.some((encoding) => this.addBytes(toBytes(Buffer.from(word, encoding)))) ? "" : word;
  }
}

export function unpack({ texts, data }: Answer): Unpacked {
  const unpacker = new Unpacker();
  unpacker.addTexts(texts, "", 0);
  unpacker.add(data, "", 0);
  const { bodies, fields, prose, scraps } = unpacker;
  return { bodies, fields, prose, scraps };
}
