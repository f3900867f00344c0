/**
 * A mark names its file, its line and its place in the line: `zab~12q` begins line 12 of file "ab", and `zab~12c3q` is
 * the third after it. Every line that is not blank begins and ends with one. No reader's own words look like that.
 */
export const MARK = /z([a-z]{2})~(\d+)(?:c\d+)?q/;

export const markOf = (tag: string, line: number, ordinal = 0): string =>
  `z${tag}~${line}${ordinal === 0 ? "" : `c${ordinal}`}q`;

export const marksIn = (text: string): IterableIterator<RegExpExecArray> => text.matchAll(new RegExp(MARK, "g"));

/** Text as its UTF-8 bytes, one in each character, so that text and bytes are compared in one way. */
export const toBytes = (text: string | Uint8Array): string => Buffer.from(text).toString("latin1");

export const toText = (bytes: string): string => Buffer.from(bytes, "latin1").toString();
