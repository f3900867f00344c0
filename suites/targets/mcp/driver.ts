import { LATEST_PROTOCOL_VERSION } from "@modelcontextprotocol/sdk/types.js";
import { VERSION } from "../../../spec/installation.ts";
import { fieldsOf } from "../../../spec/judges/finding.ts";
import type { Reply } from "../../../spec/judges/history.ts";
import type { ReadyLine } from "../../../spec/schemas/control.ts";
import type { Call, Driver } from "../driver.ts";
import { bearer, httpDriver } from "../http-driver.ts";
import type { McpAnswer } from "./channel.ts";
import { HttpChannel } from "./http-channel.ts";
import { CODE_OF_STATUS, mcpReply, refusalWithoutRun } from "./reply.ts";

/** Each case has tokens of its own, and a stateful server keeps every session that is not ended. */
const MOST_SESSIONS = 256;
/** MCP prescribes 404 for a session that the server has lost. Servers built on the SDK's examples say 400. */
const SESSION_LOST = [404, 400];
const SESSION_ID = "mcp-session-id";
const HELLO = {
  protocolVersion: LATEST_PROTOCOL_VERSION,
  capabilities: {},
  clientInfo: { name: "rangecheck", version: VERSION },
};

type Handshake = { headers: Record<string, string> } | { refusal: Reply };

interface Session {
  handshake: Promise<Handshake>;
  callsUnderWay: number;
}

function replyOf({ status, headers, body, text }: McpAnswer): Reply {
  const date = Date.parse(String(headers.date)) || undefined;
  if (status === 200) return { ...mcpReply(body, text), date };
  const code = CODE_OF_STATUS[status];
  if (code) return { ...refusalWithoutRun(code, `status ${status} from /mcp: ${text}`), date };
  return { body: undefined, status, text, byteLength: 0 };
}

/** No call was made, so 403 can have no run and refuses the token, and no other refusal is about the call's input. */
function refusedHandshake(answer: McpAnswer): Handshake {
  const { status, text } = answer;
  if ([401, 403].includes(status)) return { refusal: replyOf({ ...answer, status: 401 }) };
  if (CODE_OF_STATUS[status] === "unavailable") return { refusal: replyOf(answer) };
  return { refusal: { body: undefined, status, text: `initialize at /mcp was answered: ${text}`, byteLength: 0 } };
}

/** One session for each token, the least recently used first. */
class Sessions {
  private readonly byToken = new Map<Call["token"], Session>();

  constructor(private readonly wire: HttpChannel) {}

  async call(call: Call, mayStartOver = true): Promise<Reply> {
    const { tool, token, input, signal } = call;
    const session = this.enter(token);
    try {
      const handshake = await session.handshake.catch((error) => {
        this.forget(token, session);
        throw error;
      });
      if ("refusal" in handshake) {
        this.forget(token, session);
        return handshake.refusal;
      }
      const answer = await this.wire.request("tools/call", { name: tool, arguments: input }, handshake.headers, signal);
      const lost = SESSION_ID in handshake.headers && SESSION_LOST.includes(answer.status);
      if (!lost || !mayStartOver) return replyOf(answer);
      this.forget(token, session);
      return await this.call(call, false);
    } finally {
      session.callsUnderWay -= 1;
    }
  }

  async close(): Promise<void> {
    await this.endIdle(0);
    await this.wire.close();
  }

  private enter(token: Call["token"]): Session {
    const session = this.byToken.get(token) ?? { handshake: this.shakeHands(token), callsUnderWay: 0 };
    session.callsUnderWay += 1;
    this.byToken.delete(token);
    this.byToken.set(token, session);
    void this.endIdle(MOST_SESSIONS);
    return session;
  }

  private forget(token: Call["token"], session: Session): void {
    if (this.byToken.get(token) === session) this.byToken.delete(token);
  }

  private async endIdle(keep: number): Promise<void> {
    if (this.byToken.size <= keep) return;
    const oldest = [...this.byToken].slice(0, this.byToken.size - keep);
    const idle = oldest.filter(([, session]) => session.callsUnderWay === 0);
    await Promise.all(
      idle.map(async ([token, session]) => {
        this.forget(token, session);
        const handshake = await session.handshake;
        if ("headers" in handshake && SESSION_ID in handshake.headers) await this.wire.endSession(handshake.headers);
      }),
    );
  }

  private async shakeHands(token: Call["token"]): Promise<Handshake> {
    const answer = await this.wire.request("initialize", HELLO, bearer(token));
    const { protocolVersion } = fieldsOf(fieldsOf(answer.body).result);
    if (typeof protocolVersion !== "string") return refusedHandshake(answer);
    const id = answer.headers[SESSION_ID];
    const headers = { ...bearer(token), "mcp-protocol-version": protocolVersion, ...(id && { [SESSION_ID]: `${id}` }) };
    const noted = await this.wire.tell({ method: "notifications/initialized" }, headers);
    return noted.status < 300 ? { headers } : refusedHandshake(noted);
  }
}

/** The driver for the spec's MCP binding. The ledger and the control API stay as they are over HTTP. */
export async function mcpDriver({ url, control_url }: ReadyLine): Promise<Driver> {
  const base = url.replace(/(\/mcp)?\/?$/, "");
  const { post: _, ...http } = await httpDriver({ url: base, control_url });
  const sessions = new Sessions(new HttpChannel(new URL(`${base}/mcp`)));
  return {
    ...http,
    call: (call) => sessions.call(call),
    async close() {
      await Promise.all([sessions.close(), http.close?.()]);
    },
  };
}
