import { show } from "../../spec/judges/finding.ts";
import { nodeTransport } from "../client/node/transport.ts";
import type { Connection } from "../client/transport.ts";
import { announced } from "./announcements.ts";
import { readSmall } from "./input.ts";

export interface ConnectionOptions {
  state: string;
  url?: string;
  tokenFile?: string;
}

/** A local server's token goes to that server alone. */
export async function connect({ state, url: givenUrl, tokenFile }: ConnectionOptions): Promise<Connection> {
  const givenToken = tokenFile ? await readSmall(tokenFile, "a token") : process.env.RANGECHECK_TOKEN;
  const local = givenUrl && givenToken ? [] : announced(state);
  const url = givenUrl ?? local[0]?.url;
  if (url === undefined) throw new Error(`Nothing serves ${state}. Start \`rangecheck-ref serve\`, or give --url.`);
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) throw new Error(`${show(url)} is not an http or https URL.`);
  const token = givenToken ?? local.find((server) => server.url === url)?.token;
  if (token === undefined) throw new Error(`${url} needs a token. Give --token-file, or set RANGECHECK_TOKEN.`);
  if (!/^[!-~]+$/.test(token)) throw new Error("The token is empty, or is not one word of ASCII.");
  return { url, token, transport: nodeTransport };
}
