import { setTimeout as delay } from "node:timers/promises";
import { createParser } from "eventsource-parser";
import { type Fields, fieldsOf } from "../../spec/judges/finding.ts";
import { HttpClient, type HttpReply, type HttpRequest, MAX_RESPONSE_BYTES, parseJson } from "./http.ts";

const METHOD_NOT_FOUND = -32601;
/** A server should end a stream after its response. One that has not by then loses the connection. */
const LINGER_MS = 1_000;
const RESUME_AFTER_MS = 50;
const MOST_RESUMPTIONS = 600;

type Headers = Record<string, string>;

/** An HTTP answer whose `body` and `text` are the JSON-RPC response, whether that came as JSON or as an event. */
export type McpAnswer = Pick<HttpReply, "status" | "headers" | "body" | "text">;

/** Where a stream that ended before its response can be taken up again. */
interface Bookmark {
  eventId?: string;
  retryMs: number;
}

/**
 * JSON-RPC over Streamable HTTP. The SDK's client would hide what the checks judge: it drops an answer that is
 * malformed, reads without bound, and cancels a call where they hang up on it.
 */
export class McpWire {
  private readonly client: HttpClient;
  private lastId = 0;

  constructor(private endpoint: URL) {
    this.client = new HttpClient(endpoint.origin);
  }

  async request(method: string, params: Fields, headers: Headers, signal?: AbortSignal): Promise<McpAnswer> {
    const id = ++this.lastId;
    const bookmark: Bookmark = { retryMs: RESUME_AFTER_MS };
    let answer = await this.awaitResponse(id, { ...this.posting({ id, method, params }, headers), signal }, bookmark);
    for (let resumed = 0; !answer && bookmark.eventId && resumed < MOST_RESUMPTIONS; resumed++) {
      await delay(bookmark.retryMs, undefined, { signal });
      const resuming = { ...headers, accept: "text/event-stream", "last-event-id": bookmark.eventId };
      answer = await this.awaitResponse(id, { method: "GET", headers: resuming, signal }, bookmark);
      // The call may have run, so this refusal must not pass for the call's own.
      if (answer && answer.status !== 200) throw new Error(`resuming the event stream got status ${answer.status}`);
    }
    if (!answer) throw new Error("the event stream ended without a response");
    return answer;
  }

  /** Sends a notification, or the response to a request of the server's. */
  tell(message: Fields, headers: Headers): Promise<McpAnswer> {
    return this.send(this.posting(message, headers));
  }

  /** A server may refuse to end a session, or be gone. */
  async endSession(headers: Headers): Promise<void> {
    await this.send({ method: "DELETE", headers, signal: AbortSignal.timeout(LINGER_MS) }).catch(() => {});
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private posting(message: Fields, headers: Headers): Omit<HttpRequest, "path"> {
    return {
      method: "POST",
      headers: { ...headers, "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", ...message }),
    };
  }

  /** Python's frameworks redirect /mcp to /mcp/. The token never follows a redirect to another origin. */
  private async send(request: Omit<HttpRequest, "path">): Promise<HttpReply> {
    const sendThere = (): Promise<HttpReply> => this.client.send({ ...request, path: this.endpoint.pathname });
    const reply = await sendThere();
    const moved = [307, 308].includes(reply.status) && URL.parse(String(reply.headers.location), this.endpoint.href);
    if (!moved || moved.origin !== this.endpoint.origin) return reply;
    this.endpoint = moved;
    return sendThere();
  }

  /** Gives nothing for a stream that ended without the response. */
  private awaitResponse(
    id: number,
    request: Omit<HttpRequest, "path">,
    bookmark: Bookmark,
  ): Promise<McpAnswer | undefined> {
    return new Promise((resolve, reject) => {
      const lingered = new AbortController();
      const decoder = new TextDecoder();
      let stream: Pick<HttpReply, "status" | "headers"> | undefined;
      let timer: NodeJS.Timeout | undefined;
      const events = createParser({
        onRetry: (ms) => Object.assign(bookmark, { retryMs: ms }),
        onEvent: ({ id: eventId, data: text }) => {
          bookmark.eventId = eventId ?? bookmark.eventId;
          const message = fieldsOf(parseJson(text));
          if ("method" in message) this.answerServer(message, request.headers ?? {});
          else if (stream && message.id === id) {
            resolve({ ...stream, text, body: message });
            timer ??= setTimeout(() => lingered.abort(), LINGER_MS);
          }
        },
      });
      const onData: HttpRequest["onData"] = (chunk, head) => {
        if (!/^text\/event-stream/i.test(String(head.headers["content-type"]))) return;
        stream = head;
        events.feed(decoder.decode(chunk, { stream: true }));
      };
      const signal = request.signal ? AbortSignal.any([request.signal, lingered.signal]) : lingered.signal;
      this.send({ ...request, signal, onData })
        .then((reply) => {
          const cutOff = Number(reply.byteLength) > MAX_RESPONSE_BYTES;
          const streamed = reply.status === 200 && (stream !== undefined || request.method === "GET");
          resolve(streamed && !cutOff ? undefined : reply);
        }, reject)
        .finally(() => clearTimeout(timer));
    });
  }

  /** This client declares no capability, so a ping is all that a server may ask of it. */
  private answerServer({ id, method }: Fields, headers: Headers): void {
    if (id === undefined) return;
    const outcome = method === "ping" ? { result: {} } : { error: { code: METHOD_NOT_FOUND, message: "Not offered." } };
    this.tell({ id, ...outcome }, headers).catch(() => {});
  }
}
