import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { show } from "../../spec/judges/finding.ts";
import { nodeTransport } from "../client/node/transport.ts";
import type { Connection } from "../client/transport.ts";
import { parseFields, readSmall } from "./input.ts";

const VERSION = 1;

export interface ConnectionOptions {
  state: string;
  url?: string;
  tokenFile?: string;
}

const pathIn = (state: string): string => join(state, "connection.json");

/** Tells this user's `fetch` and `events` how to reach a server. Returns the way to take that back. */
export function announce(state: string, { url, token }: Connection): () => void {
  // Refuses to write over a newer format.
  announced(state);
  writeFileSync(pathIn(state), JSON.stringify({ schema_version: VERSION, url, token, pid: process.pid }), {
    mode: 0o600,
  });
  return () => {
    if (announced(state)?.token === token) rmSync(pathIn(state));
  };
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function announced(state: string): Connection | undefined {
  const path = pathIn(state);
  const text = existsSync(path) && readFileSync(path, "utf8");
  if (!text) return undefined;
  const { schema_version, url, token, pid } = parseFields(text, path);
  // A killed server leaves the file behind, and anyone may hold its port by now.
  if (schema_version === VERSION)
    return isRunning(Number(pid)) ? { url: String(url), token: String(token) } : undefined;
  throw new Error(`${path} is of version ${show(schema_version)}, which needs a newer rangecheck.`);
}

/** The local server's token goes to that server alone. */
export async function connect({ state, url: givenUrl, tokenFile }: ConnectionOptions): Promise<Connection> {
  const givenToken = tokenFile ? await readSmall(tokenFile, "a token") : process.env.RANGECHECK_TOKEN;
  const local = givenUrl && givenToken ? undefined : announced(state);
  const url = givenUrl ?? local?.url;
  if (url === undefined) throw new Error(`Nothing serves ${state}. Start \`rangecheck-ref serve\`, or give --url.`);
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) throw new Error(`${show(url)} is not an http or https URL.`);
  const token = givenToken ?? (url === local?.url ? local.token : undefined);
  if (token === undefined) throw new Error(`${url} needs a token. Give --token-file, or set RANGECHECK_TOKEN.`);
  if (!/^[!-~]+$/.test(token)) throw new Error("The token is empty, or is not one word of ASCII.");
  return { url, token, transport: nodeTransport };
}
