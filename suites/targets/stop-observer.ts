import { connect, type Socket } from "node:net";
import { TOOL_PATHS } from "../../spec/protocol.ts";
import { now, poll, sleepUntil } from "./clock.ts";

/** A new set of connections is opened this often, and the one before the last is closed. */
const RENEW_MS = 60;
/** No server is taken to close a silent connection sooner. `begin` makes sure. */
const YOUNG_MS = 250;
const ANSWER_WAIT_MS = 300;

interface Probe {
  socket: Socket;
  openedAt: number;
  /** What completes its request. A silent one has none. */
  rest?: string;
}

/**
 * Sees from outside whether a server stops, and how. An idle timeout closes only old connections, so the end of a young
 * one shows a stop. A server that then still answers a request which it had half received was not killed.
 */
export class StopObserver {
  stopped = false;
  graceful = false;
  private probes: Probe[] = [];
  private readonly timer = setInterval(() => this.renew(), RENEW_MS);

  private constructor(private readonly url: URL) {}

  /** `stopped` is true at once if the server is down already, or keeps no silent connection open. */
  static async begin(url: string): Promise<StopObserver> {
    const observer = new StopObserver(new URL(url));
    const { socket } = observer.open();
    await sleepUntil(now() + YOUNG_MS + RENEW_MS);
    observer.stopped ||= socket.destroyed;
    socket.removeAllListeners("close").destroy();
    return observer;
  }

  /** Gives the requests that were under way at the stop a moment to be answered. */
  async end(): Promise<void> {
    clearInterval(this.timer);
    if (this.stopped)
      await poll(() => this.graceful || this.probes.every(({ socket }) => socket.destroyed), ANSWER_WAIT_MS);
    this.close(Infinity);
  }

  private renew(): void {
    if (this.stopped) return;
    this.close(now() - 2.5 * RENEW_MS);
    this.probes.push(this.open());
    // A request in the clear would end a TLS connection.
    if (this.url.protocol !== "http:") return;
    const path = this.url.pathname.replace(/\/$/, "") + TOOL_PATHS.read_range;
    const request = `POST ${path} HTTP/1.1\r\nHost: ${this.url.host}\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n{}`;
    // Servers differ in whether a request is under way from its first byte, or from its last header.
    for (const sent of [request.indexOf("Content-Type"), request.length - 1]) {
      const probe = this.open(request.slice(sent));
      probe.socket.write(request.slice(0, sent));
      this.probes.push(probe);
    }
  }

  private open(rest?: string): Probe {
    const { hostname, port, protocol } = this.url;
    const socket = connect(Number(port || (protocol === "https:" ? 443 : 80)), hostname.replace(/^\[|\]$/g, ""));
    const probe = { socket, openedAt: now(), rest };
    socket.on("error", () => {}).resume();
    // A server may refuse a request by its headers alone, and close. That one can show nothing more.
    if (rest) socket.once("data", () => this.stopped || socket.destroy());
    else socket.on("close", () => now() - probe.openedAt < YOUNG_MS && this.noteStop());
    return probe;
  }

  private noteStop(): void {
    if (this.stopped) return;
    this.stopped = true;
    // A proxy may hand a younger connection to the new server.
    const established = this.probes.filter(({ openedAt }) => now() - openedAt > RENEW_MS);
    for (const { socket, rest } of established) {
      if (!rest || socket.destroyed) continue;
      socket.write(rest);
      socket.once("data", (answer) => {
        this.graceful ||= /^HTTP\/1\.\d [2-4]/.test(answer.toString("latin1"));
      });
    }
  }

  private close(openedBefore: number): void {
    for (const { socket, openedAt } of this.probes)
      if (openedAt < openedBefore) socket.removeAllListeners("close").destroy();
    this.probes = this.probes.filter(({ openedAt }) => openedAt >= openedBefore);
  }
}
