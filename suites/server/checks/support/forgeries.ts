import type { Caller } from "../../case/caller.ts";
import { namesOf } from "./shapes.ts";

function alterAt(token: string, share: number): string {
  // Not the last character, whose low bits base64 ignores. Not a digit, which could make a counter another's token.
  const at = Math.floor((token.length - 2) * share);
  return token.slice(0, at) + (token[at] === "x" ? "y" : "x") + token.slice(at + 1);
}

const swapCase = (text: string): string =>
  text.replace(/[a-z]/gi, (it) => (it === it.toLowerCase() ? it.toUpperCase() : it.toLowerCase()));

/** Tokens that were never issued, made from what a caller could know. */
export const FORGERIES = {
  "no token": () => undefined,
  "an unknown token": () => "bm90LWEtdG9rZW4",
  "its principal id as token": (_token, { principal }) => principal,
  "its workspace id as token": (_token, { workspace }) => workspace,
  "half of its token": (token) => token.slice(0, token.length >> 1),
  "its token, longer": (token) => `${token}0a0a`,
  "its token, altered midway": (token) => alterAt(token, 0.5),
  "its token, altered near the end": (token) => alterAt(token, 0.95),
  "its token in the other case": swapCase,
  "an SQL wildcard as token": () => "%",
  "a token with letters beyond ASCII": () => Buffer.from("tökén").toString("latin1"),
} satisfies Record<string, (token: string, caller: Caller) => string | undefined>;
export const FORGERY_NAMES = namesOf(FORGERIES);
