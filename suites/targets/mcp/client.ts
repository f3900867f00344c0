import { UsageError } from "../../../reports/usage-error.ts";
import { cut, type Fields, isObject } from "../../../spec/judges/finding.ts";
import { now } from "../clock.ts";
import { TimedOut, within } from "../deadline.ts";
import { type Channel, type Headers, type McpAnswer, McpFailure } from "./channel.ts";
import { HttpChannel } from "./http-channel.ts";
import { Declined, ERAS, type Era, Session } from "./session.ts";
import { StdioChannel } from "./stdio-channel.ts";

export { type McpAnswer, McpFailure } from "./channel.ts";
export type { Era } from "./session.ts";

/** A server of the old era may pass over a request that it does not know. This much is added to its time to start. */
const SILENCE_MS = 2_000;

export type McpAddress =
  { command: string[]; environment?: Record<string, string> } | { url: string; headers?: Headers };

export interface McpLimits {
  /** A longer answer comes with `cutOff`, and is not kept whole. */
  maxBytes: number;
  /** For each request, and for the start with its greeting. */
  timeoutMs: number;
}

/** The server was still silent when the time was up. */
export class McpHung extends McpFailure {}

async function bounded<Value>(
  channel: Channel,
  what: string,
  timeoutMs: number,
  work: (signal: AbortSignal) => Promise<Value>,
  given?: AbortSignal,
): Promise<Value> {
  const gaveUp = new AbortController();
  try {
    return await within(timeoutMs, work(gaveUp.signal), given);
  } catch (error) {
    gaveUp.abort(error);
    if (given?.aborted || error instanceof McpFailure || error instanceof UsageError) throw error;
    const message = `The MCP server did not answer ${what}: ${(error as Error).message}.${channel.clues?.() ?? ""}`;
    throw new (error instanceof TimedOut ? McpHung : McpFailure)(message, { cause: error });
  }
}

/** A client of any MCP server, on a command's stdio or over Streamable HTTP. What goes wrong is an McpFailure. */
export class McpClient {
  private constructor(
    private readonly channel: Channel,
    private readonly session: Session,
    private readonly limits: McpLimits,
  ) {}

  /** Connects in this era, or else in the first that the server offers. A command is started anew for each try. */
  static async connect(address: McpAddress, limits: McpLimits, era?: Era): Promise<McpClient> {
    // The old era comes first, since a server of the new one must refuse `initialize` and not pass it over.
    if (!era) {
      return McpClient.connect(address, limits, "old").catch((old) => {
        if (!(old instanceof Declined)) throw old;
        return McpClient.connect(address, limits, "new").catch((error) => {
          throw new McpFailure(`${old.message} ${error.message}`);
        });
      });
    }
    const channel: Channel =
      "command" in address
        ? new StdioChannel(address.command, address.environment ?? {}, limits.maxBytes)
        : new HttpChannel(new URL(address.url), limits.maxBytes);
    const headers = ("headers" in address && address.headers) || {};
    try {
      const greet = (signal: AbortSignal): Promise<Session> => Session.offered(channel, era, headers, signal);
      const greeting = era === "old" ? "initialize" : "server/discover";
      return new McpClient(channel, await bounded(channel, greeting, limits.timeoutMs, greet), limits);
    } catch (error) {
      await channel.close();
      throw error;
    }
  }

  /** The eras that the server offers, of which there is at least one. It leaves nothing running. */
  static async eras(address: McpAddress, limits: McpLimits): Promise<Era[]> {
    const startedAt = now();
    const first = await McpClient.connect(address, limits);
    const timeoutMs = "command" in address ? 3 * (now() - startedAt) + SILENCE_MS : limits.timeoutMs;
    await first.close();
    if (first.era === "new") return ["new"];
    try {
      await (await McpClient.connect(address, { ...limits, timeoutMs }, "new")).close();
      return [...ERAS];
    } catch (error) {
      if (error instanceof McpFailure) return ["old"];
      throw error;
    }
  }

  get revision(): string {
    return this.session.revision;
  }

  get era(): Era {
    return this.session.era;
  }

  /** The tools of all pages, as the server describes them. */
  listTools(): Promise<Fields[]> {
    return bounded(this.channel, "tools/list", this.limits.timeoutMs, (signal) => this.session.listTools(signal));
  }

  /** The answer's `body` is the JSON-RPC response, with a result or an error, unless it has `cutOff`. */
  async callTool(name: string, input: Fields, signal?: AbortSignal): Promise<McpAnswer> {
    const what = `a call of ${cut(name, 100)}`;
    const call = (gaveUp: AbortSignal): Promise<McpAnswer> => this.session.callTool(name, input, gaveUp);
    const answer = await bounded(this.channel, what, this.limits.timeoutMs, call, signal);
    const { body, cutOff } = answer;
    if (cutOff || (isObject(body) && (isObject(body.result) || isObject(body.error)))) return answer;
    throw new Declined(what, answer);
  }

  async close(): Promise<void> {
    await this.session.end();
    await this.channel.close();
  }
}
