import type { Fields } from "../../../spec/judges/finding.ts";
import { outcomeOf, type Reply } from "../../../spec/judges/history.ts";
import { ControlError } from "../driver.ts";
import { MAX_RESPONSE_BYTES } from "../http.ts";
import { bearer } from "../http-driver.ts";
import { isBusy, mcpReply } from "./reply.ts";
import { Client, StreamableHTTPClientTransport } from "./sdk.ts";
import { CLIENT_INFO, eraOf } from "./session.ts";
import { quietValidator } from "./validator.ts";

/** The harness bounds every wait itself, and tells a hang from a busy machine. */
const NO_TIMEOUT = { timeout: 2 ** 31 - 1 };
const END_SESSION_MS = 1_000;

/** What the official client gave, or the message of what it threw. */
export type ClientOutcome<Value> = { value: Value } | { thrown: string };

/**
 * The SDK's own client, as a host uses it. Overload and a lost connection are no fault of the server's messages, so
 * those reject, to be tried again.
 */
export class OfficialClient {
  private client?: Client;
  private transport?: StreamableHTTPClientTransport;
  private setback?: unknown;

  constructor(
    private readonly endpoint: URL,
    private readonly token: string | undefined,
    private readonly revision: string | undefined,
  ) {}

  /** Connects, and gives the names of the tools. From then on the client holds results to their output schemas. */
  connect(): Promise<ClientOutcome<string[]>> {
    return this.outcomeOf(async () => {
      await this.close();
      const { revision } = this;
      const mode = revision && eraOf(revision) === "new" ? { pin: revision } : "legacy";
      this.client = new Client(CLIENT_INFO, {
        versionNegotiation: { mode },
        jsonSchemaValidator: quietValidator,
        logger: {},
      });
      this.transport = new StreamableHTTPClientTransport(this.endpoint, {
        requestInit: { headers: bearer(this.token) },
        fetch: (url, init) => this.fetch(url, init),
      });
      await this.client.connect(this.transport, NO_TIMEOUT);
      return (await this.client.listTools(undefined, NO_TIMEOUT)).tools.map(({ name }) => name);
    });
  }

  async call(name: string, input: Fields): Promise<ClientOutcome<Reply>> {
    const called = await this.outcomeOf(async () =>
      mcpReply({ result: await this.client?.callTool({ name, arguments: input }, NO_TIMEOUT) }),
    );
    if ("value" in called && outcomeOf(called.value) === "unavailable") throw new ControlError("unavailable", 503);
    return called;
  }

  async close(): Promise<void> {
    // A server may refuse to end a session, or be gone.
    await this.transport?.terminateSession().catch(() => {});
    await this.client?.close();
  }

  private async outcomeOf<Value>(work: () => Promise<Value>): Promise<ClientOutcome<Value>> {
    this.setback = undefined;
    try {
      return { value: await work() };
    } catch (error) {
      if (this.setback) throw this.setback;
      return { thrown: String(error) };
    }
  }

  private async fetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
    const note = (setback: unknown): void => {
      if (init.method === "POST") this.setback = setback;
    };
    const signal = init.method === "DELETE" ? AbortSignal.timeout(END_SESSION_MS) : init.signal;
    const response = await fetch(url, { ...init, signal }).catch((error) => {
      note(error);
      throw error;
    });
    if (isBusy(response.status)) note(new ControlError(`status ${response.status} from /mcp`, 503));
    if (!response.body) return response;
    const { readable, writable } = bounded();
    // fetch reports a connection that is lost within the body as a TypeError.
    response.body.pipeTo(writable).catch((error) => error instanceof TypeError && note(error));
    return new Response(readable, response);
  }
}

function bounded(): TransformStream<Uint8Array, Uint8Array> {
  let bytes = 0;
  return new TransformStream({
    transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes > MAX_RESPONSE_BYTES) controller.error(new Error("the response is too long"));
      else controller.enqueue(chunk);
    },
  });
}
