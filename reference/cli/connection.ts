import { show } from "../../spec/judges/finding.ts";
import { nodeTransport } from "../client/node/transport.ts";
import type { Connection } from "../client/transport.ts";
import { announced } from "./announcements.ts";
import { readSmall } from "./input.ts";
import type { StateOptions } from "./server.ts";

export interface ConnectionOptions extends StateOptions {
  url?: string;
  tokenFile?: string;
}

/** A local server's token goes to that server alone. */
export async function connect(options: ConnectionOptions): Promise<Connection> {
  const { state, url: givenUrl, tokenFile } = options;
  const givenToken = tokenFile ? await readSmall(tokenFile, "a token") : process.env.RANGECHECK_TOKEN;
  const local = givenUrl && givenToken ? [] : announced(state);
  const url = givenUrl ?? local[0]?.url;
  if (url === undefined) throw new Error(`Nothing serves ${state}. Start \`rangecheck-ref serve\`, or give --url.`);
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) throw new Error(`${show(url)} is not an http or https URL.`);
  const token = givenToken ?? local.find((server) => server.url === url)?.token;
  if (token === undefined) throw new Error(`${url} needs a token. Give --token-file, or set RANGECHECK_TOKEN.`);
  if (!/^[!-~]+$/.test(token)) throw new Error("The token is empty, or is not one word of ASCII.");
  // A token that is given names its own workspace.
  if (givenToken || options.workspace === undefined) return { url, token, transport: nodeTransport };
  return { url, token: await (await import("./server.ts")).ownersToken(token, options), transport: nodeTransport };
}
