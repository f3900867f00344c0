// What moves a cursor, reorders or breaks a line, or is no character of XML. Line feeds and tabs are harmless.
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\p{Noncharacter_Code_Point}]/gu;
// CI runners obey a line that begins with `::`, also when indented, and `##[` or `##vso[` anywhere.
const RUNNER_COMMAND = /:(?<=^[^\S\n]*:)(?=:)|\[(?<=##(?:vso)?\[)/gim;

function spelled(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16);
  return hex.length <= 2 ? `\\x${hex.padStart(2, "0")}` : `\\u{${hex}}`;
}

/** The text with its control characters spelled out, as in `\x1b`. */
export const printable = (text: string): string => text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, spelled);

/** A target's text, made harmless for a terminal or a CI log. */
export const plain = (text: string): string => printable(text).replace(RUNNER_COMMAND, spelled);

/** Keeps a target's text from beginning a line of its own. */
export const oneLine = (text: string): string => text.replace(/\r?\n/g, "\\n");

export const number = (value: number): string => value.toLocaleString("en-US", { maximumFractionDigits: 2 });

export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const duration = (ms: number): string => (ms < 1000 ? `${number(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

/** Rounded down, so that 100% means all. */
export const percent = ({ covered, total }: { covered: number; total: number }): string =>
  total === 0 ? "–" : `${Math.floor((1000 * covered) / total) / 10}%`;

// The password runs to the last "@" before the path, as a URL parser reads it.
const URL_PASSWORD = /(:\/\/[^\s/?#:"'\\]*:)[^\s/?#"\\]+@/g;

/** The text with the password of each URL in it hidden. It keeps JSON valid. */
export const withoutPasswords = (text: string): string => text.replace(URL_PASSWORD, "$1***@");
