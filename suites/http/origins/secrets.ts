import { unescape as decode } from "node:querystring";
import type { Address } from "../connection.ts";

export const REDACTED = "REDACTED";
/** A shorter value, such as the 1 of `?raw=1`, would be found in any text. */
const LEAST_LENGTH = 6;

/** A URL without its user, its password and its query, any of which may be a credential. */
export function withoutCredentials(text: string): string {
  const { protocol, username, password, host, pathname, search } = new URL(text);
  return `${protocol}//${username || password ? `${REDACTED}@` : ""}${host}${pathname}${search && `?${REDACTED}`}`;
}

/** Remembers the credentials that were sent, so that a server cannot echo them into a report. */
export class Secrets {
  private readonly values = new Set<string>();

  /** Also moves a URL's user and password into the header that carries them. */
  address(url: URL, given: Record<string, string> = {}): Address {
    const basic = Buffer.from(decode(`${url.username}:${url.password}`)).toString("base64");
    const headers = { ...((url.username || url.password) && { Authorization: `Basic ${basic}` }), ...given };
    const inQuery = url.search.slice(1).split("&");
    const inHeaders = Object.values(headers).flatMap((value) => [value, ...value.split(/[\s,;=]+/)]);
    for (const value of [url.username, url.password, ...inQuery.map((it) => it.replace(/^[^=]*=/, "")), ...inHeaders])
      for (const form of [value, decode(value)]) if (form.length >= LEAST_LENGTH) this.values.add(form);
    return { url, headers };
  }

  hide(text: string): string {
    const longestFirst = [...this.values].sort((a, b) => b.length - a.length);
    return longestFirst.reduce((rest, value) => rest.replaceAll(value, REDACTED), text);
  }
}
