import type { Call } from "../driver.ts";
import { bearer } from "../http-driver.ts";
import type { Channel, McpAnswer } from "./channel.ts";
import { type Era, Session } from "./session.ts";

/** Each case has tokens of its own, and a stateful server keeps every session that is not ended. */
const MOST_SESSIONS = 256;
/** MCP prescribes 404 for a session that the server has lost. Servers built on the SDK's examples say 400. */
const SESSION_LOST = [404, 400];

interface Entry {
  opened: Promise<Session>;
  callsUnderWay: number;
}

/** One session of one era for each token, the least recently used first. */
export class Sessions {
  private readonly byToken = new Map<Call["token"], Entry>();

  constructor(
    private readonly channel: Channel,
    private readonly era: Era,
  ) {}

  /** Rejects with Declined where the server opens no session. */
  async call(call: Call, mayStartOver = true): Promise<McpAnswer> {
    const { tool, token, input, signal } = call;
    const entry = this.enter(token);
    try {
      const session = await entry.opened.catch((error) => {
        this.forget(token, entry);
        throw error;
      });
      const answer = await session.callTool(tool, input, signal);
      if (!mayStartOver || !session.isKept || !SESSION_LOST.includes(answer.status)) return answer;
      this.forget(token, entry);
      return await this.call(call, false);
    } finally {
      entry.callsUnderWay -= 1;
    }
  }

  async endIdle(keep = 0): Promise<void> {
    if (this.byToken.size <= keep) return;
    const oldest = [...this.byToken].slice(0, this.byToken.size - keep);
    const idle = oldest.filter(([, entry]) => entry.callsUnderWay === 0);
    await Promise.all(
      idle.map(async ([token, entry]) => {
        this.forget(token, entry);
        await (await entry.opened).end();
      }),
    );
  }

  private enter(token: Call["token"]): Entry {
    const entry = this.byToken.get(token) ?? {
      opened: Session.open(this.channel, this.era, bearer(token)),
      callsUnderWay: 0,
    };
    entry.callsUnderWay += 1;
    this.byToken.delete(token);
    this.byToken.set(token, entry);
    void this.endIdle(MOST_SESSIONS);
    return entry;
  }

  private forget(token: Call["token"], entry: Entry): void {
    if (this.byToken.get(token) === entry) this.byToken.delete(token);
  }
}
