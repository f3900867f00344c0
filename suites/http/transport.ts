import { setTimeout as delay } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import type { HttpRequest } from "../../spec/judges/http/exchange.ts";
import { Inconclusive, Lacking } from "../engine/check.ts";
import { type Address, Connection, type Limits, type Outcome } from "./connection.ts";

const SILENCE_MS = 10_000;
const WHOLE_MS = 60_000;
const LEAST_SCALE = 0.2;
const MOST_TRIES = 8;
const FIRST_PAUSE_MS = 25;
const REDIRECTS = [301, 302, 303, 307, 308];

/** Bounds the load on a server that is not ours. */
export interface Budget {
  requests: number;
  atOnce: number;
  /** All the content that may be read, so that no resource is fetched whole again and again. */
  bytes: number;
}

export type Sending = Pick<Limits, "mostBytes" | "meanwhile"> & { connection?: Connection; signal?: AbortSignal };

/** Sends requests. It follows redirects within an origin, and waits out a server that is busy. */
export class Transport {
  private readonly room: LimitFunction;
  private readonly left: Budget;

  constructor(
    private readonly timeScale: number,
    budget: Budget = { requests: Infinity, atOnce: Infinity, bytes: Infinity },
  ) {
    this.left = { ...budget };
    this.room = pLimit(budget.atOnce);
  }

  async send(first: Address, request: HttpRequest, sending: Sending): Promise<Outcome> {
    let address = first;
    for (let tries = 1; ; tries++) {
      const outcome = await this.room(() => this.sendOnce(address, request, sending));
      const { status = 0, fields } = outcome.response ?? {};
      const location = REDIRECTS.includes(status) ? URL.parse(fields?.get("location") ?? "", address.url.href) : null;
      if (status === 429 || status === 503) {
        if (tries === MOST_TRIES) throw new Inconclusive(`the server kept answering ${status}`);
        await delay(FIRST_PAUSE_MS * 2 ** (tries - 1), undefined, { signal: sending.signal });
      } else if (location?.origin === address.url.origin && tries < MOST_TRIES) address = { ...address, url: location };
      else return outcome;
    }
  }

  private async sendOnce(address: Address, request: HttpRequest, sending: Sending): Promise<Outcome> {
    if (this.left.requests <= 0 || this.left.bytes <= 0)
      throw new Lacking("the run reached the limit of the load that --url alone may send");
    this.left.requests -= 1;
    const { connection = new Connection(), signal, ...limits } = sending;
    const scale = Math.max(this.timeScale, LEAST_SCALE);
    const times = { silenceMs: SILENCE_MS * scale, wholeMs: WHOLE_MS * scale };
    const outcome = await connection.exchange(address, request, { ...limits, ...times }, signal);
    this.left.bytes -= outcome.response?.content.length ?? 0;
    return outcome;
  }
}
