import type { WebSocket } from "ws";
import { MAX_PAGE_LIMIT } from "../../spec/limits.ts";
import { CLOSE_REFUSED, CLOSE_TRY_AGAIN } from "../../spec/protocol.ts";
import { AuthenticateFrame, type LedgerEvent } from "../../spec/schemas/ledger.ts";
import type { Services } from "../core/core.ts";
import { parseOrRefuse, Refusal } from "../core/refusal.ts";
import type { Caller } from "../core/storage.ts";
import { type Host, streamCredential } from "./host.ts";

export const STREAM_PATH = /^\/v1\/executions\/(?:([^/?]+)\/)?stream(?:\?|$)/;

const FIRST_FRAME_WAIT_MS = 10_000;

/**
 * One WebSocket that follows the ledger. Stored and live events alike are read from the database by cursor, so none
 * falls between the two, and a slow reader costs one page of memory.
 */
export class Subscription {
  /** Whether the ledger may have changed since the last read began. */
  private isStale = false;
  private wake = (): void => {};

  constructor(
    readonly services: Services,
    readonly socket: WebSocket,
    readonly runId?: string,
    private readonly host?: Host,
  ) {}

  start(): void {
    const impatience = setTimeout(() => this.socket.close(CLOSE_REFUSED), FIRST_FRAME_WAIT_MS).unref();
    this.socket.on("error", () => this.socket.terminate());
    this.socket.once("message", (frame) => {
      clearTimeout(impatience);
      this.follow(frame.toString()).catch((error) => this.refuse(Refusal.from(error)));
    });
  }

  async follow(firstFrame: string): Promise<void> {
    const { token, after } = this.parse(firstFrame);
    const caller = await this.services.access.authenticate(this.host ? streamCredential(this.host, token) : token);
    await this.admit(caller);
    await this.send([{ type: "ready" }]);
    const notice = (): void => {
      this.isStale = true;
      this.wake();
    };
    this.socket.once("close", notice);
    const unwatch = this.services.ledger.watch(caller.workspace, notice);
    try {
      for (let cursor = after; this.socket.readyState === this.socket.OPEN; ) {
        this.isStale = false;
        const events = await this.read(caller, cursor);
        await this.admit(caller);
        if (events.length === 0) await this.change();
        else await this.send(events.map((event) => ({ type: "event", cursor: event.cursor, event })));
        cursor = events.at(-1)?.cursor ?? cursor;
      }
    } finally {
      unwatch();
    }
  }

  parse(frame: string): { token: string; after: number } {
    try {
      return parseOrRefuse(AuthenticateFrame, JSON.parse(frame));
    } catch {
      throw new Refusal("invalid_input", "The first frame is not an authenticate frame.");
    }
  }

  admit(caller: Caller): Promise<void> {
    return this.services.access.admit(caller);
  }

  read(caller: Caller, after: number): Promise<LedgerEvent[]> {
    return this.services.ledger.events(caller.workspace, { after, limit: MAX_PAGE_LIMIT }, this.runId);
  }

  /** Resolves in a later turn, once the system has taken the last frame. */
  send(frames: object[]): Promise<void> {
    return new Promise((resolve) => {
      const last = frames.at(-1);
      const sent = (): unknown => setImmediate(resolve);
      for (const frame of frames) this.socket.send(JSON.stringify(frame), frame === last ? sent : undefined);
    });
  }

  change(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
      if (this.isStale) resolve();
    });
  }

  refuse({ code }: Refusal): void {
    this.socket.close(code === "unavailable" ? CLOSE_TRY_AGAIN : CLOSE_REFUSED, code);
  }
}
