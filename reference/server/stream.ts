import type { WebSocket } from "ws";
import { MAX_PAGE_LIMIT } from "../../spec/limits.ts";
import { CLOSE_REFUSED, CLOSE_TRY_AGAIN } from "../../spec/protocol.ts";
import { AuthenticateFrame, type LedgerEvent } from "../../spec/schemas/ledger.ts";
import type { Caller } from "../core/access.ts";
import { parseOrRefuse, Refusal } from "../core/refusal.ts";
import type { Services } from "../core/services.ts";

export const STREAM_PATH = /^\/v1\/executions\/(?:([^/?]+)\/)?stream(?:\?|$)/;

const FIRST_FRAME_WAIT_MS = 10_000;
/** How soon events that another process wrote are noticed. */
const POLL_MS = 250;

/**
 * One WebSocket that follows the ledger. Stored and live events alike are read from the database by cursor, so none
 * falls between the two, and a slow reader costs one page of memory.
 */
export class Subscription {
  constructor(
    readonly services: Services,
    readonly socket: WebSocket,
    readonly runId?: string,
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
    const caller = this.services.access.authenticate(token);
    this.admit(caller);
    await this.send([{ type: "ready" }]);
    for (let cursor = after; this.socket.readyState === this.socket.OPEN; ) {
      const events = this.read(caller, cursor);
      this.admit(caller);
      if (events.length === 0) await this.change(caller.workspace);
      else await this.send(events.map((event) => ({ type: "event", cursor: event.cursor, event })));
      cursor = events.at(-1)?.cursor ?? cursor;
    }
  }

  parse(frame: string): { token: string; after: number } {
    try {
      return parseOrRefuse(AuthenticateFrame, JSON.parse(frame));
    } catch {
      throw new Refusal("invalid_input", "The first frame is not an authenticate frame.");
    }
  }

  admit(caller: Caller): void {
    this.services.access.admit(caller);
  }

  read(caller: Caller, after: number): LedgerEvent[] {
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

  change(workspace: string): Promise<void> {
    const { changes } = this.services.ledger.database;
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(poll);
        changes.off(workspace, wake);
        resolve();
      };
      const poll = setTimeout(wake, POLL_MS).unref();
      changes.on(workspace, wake);
    });
  }

  refuse({ code }: Refusal): void {
    this.socket.close(code === "unavailable" ? CLOSE_TRY_AGAIN : CLOSE_REFUSED, code);
  }
}
