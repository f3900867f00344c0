import { setTimeout as delay } from "node:timers/promises";
import { createParser } from "eventsource-parser";
import { type Fields, fieldsOf } from "../../../spec/judges/finding.ts";
import { HttpClient, type HttpReply, type HttpRequest, MAX_RESPONSE_BYTES, parseJson } from "../http.ts";
import { answerServer, type Channel, type Headers, type McpAnswer } from "./channel.ts";

/** A server should end a stream after its response. One that has not by then loses the connection. */
const LINGER_MS = 1_000;
const RESUME_AFTER_MS = 50;
const MOST_RESUMPTIONS = 600;

/** Where a stream that ended before its response can be taken up again. */
interface Bookmark {
  eventId?: string;
  retryMs: number;
}

/** JSON-RPC over Streamable HTTP, whether a response comes as JSON or as an event. */
export class HttpChannel implements Channel {
  private readonly client: HttpClient;
  private lastId = 0;

  constructor(
    private endpoint: URL,
    private readonly maxBytes = MAX_RESPONSE_BYTES,
  ) {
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
    const sendThere = (): Promise<HttpReply> =>
      this.client.send({ ...request, maxBytes: this.maxBytes, path: this.endpoint.pathname + this.endpoint.search });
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
          if ("method" in message) answerServer(this, message, request.headers ?? {});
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
          if (Number(reply.byteLength) > this.maxBytes) return resolve({ ...reply, body: undefined, cutOff: true });
          const streamed = reply.status === 200 && (stream !== undefined || request.method === "GET");
          resolve(streamed ? undefined : reply);
        }, reject)
        .finally(() => clearTimeout(timer));
    });
  }
}
