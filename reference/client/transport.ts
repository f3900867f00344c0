import { type Fields, fieldsOf, isObject, show } from "../../spec/judges/finding.ts";
import { ERROR_CODES } from "../../spec/protocol.ts";
import { ClientError } from "./errors.ts";

export interface Request {
  method: "GET" | "POST";
  headers: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
}

/** An answer whose head has come. */
export interface Streamed {
  status: number;
  /** By its name in lower case. */
  header(name: string): string | undefined;
  /** It throws if it is cut off. Each chunk is lent only until the next is asked for. */
  body: AsyncIterable<Uint8Array>;
}

export interface Transport {
  /** One HTTP exchange. It rejects if no whole answer came. */
  (url: string, request: Request): Promise<{ status: number; text: string }>;
  /** The same for a transfer, until the request's signal aborts. A transport without it downloads in ranges. */
  stream?(url: string, request: Request): Promise<Streamed>;
}

export interface Connection {
  /** The server's base URL. */
  url: string;
  token: string;
  /** Global `fetch` by default. */
  transport?: Transport;
}

/** Far above any lawful answer, a page of the ledger included. */
export const MAX_ANSWER_BYTES = 2 ** 20;
export const tooLong = (): Error => new Error(`an answer ran past ${MAX_ANSWER_BYTES} bytes`);

async function textOf(body: AsyncIterable<Uint8Array>): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  let length = 0;
  for await (const chunk of body) {
    length += chunk.length;
    if (length > MAX_ANSWER_BYTES) throw tooLong();
    text += decoder.decode(chunk, { stream: true });
  }
  return text + decoder.decode();
}

/** Not every browser's streams can be iterated. */
async function* chunksOf(body: ReadableStream<Uint8Array> | null): AsyncIterable<Uint8Array> {
  const reader = body?.getReader();
  try {
    for (let next = await reader?.read(); next?.value; next = await reader?.read()) yield next.value;
  } finally {
    reader?.cancel().catch(() => {});
  }
}

async function fetchStream(url: string, request: Request): Promise<Streamed> {
  const { status, headers, body } = await fetch(url, { ...request, redirect: "error", cache: "no-store" });
  return { status, header: (name) => headers.get(name) ?? undefined, body: chunksOf(body) };
}

export const fetchTransport: Transport = async (url, request) => {
  const { status, body } = await fetchStream(url, request);
  return { status, text: await textOf(body) };
};
fetchTransport.stream = fetchStream;

export const canStream = ({ transport = fetchTransport }: Connection): boolean => transport.stream !== undefined;

const urlOf = (base: string, path: string): string => base.replace(/\/$/, "") + path;

function noAnswer(url: string, error: unknown): never {
  const { cause, message } = error as Error;
  throw new ClientError("no_answer", `${url}: ${cause instanceof Error ? cause.message : message}`);
}

function refusalIn(status: number, text: string): ClientError {
  const refusal = fieldsOf(parse(text).error);
  const code = ERROR_CODES.find((known) => known === refusal.code);
  return code
    ? new ClientError(code, String(refusal.message))
    : new ClientError("bad_answer", `status ${status} with ${show(text)}`);
}

/** Posts `input`, or gets `path` if there is none. Returns the answer's `data`, or throws a ClientError. */
export async function exchange(
  { url, token, transport = fetchTransport }: Connection,
  path: string,
  input?: object,
  signal?: AbortSignal,
): Promise<Fields> {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const request: Request = { method: input ? "POST" : "GET", headers, body: JSON.stringify(input), signal };
  const { status, text } = await transport(urlOf(url, path), request).catch((error) => noAnswer(url, error));
  const { data } = parse(text);
  if (status === 200 && isObject(data)) return data;
  throw refusalIn(status, text);
}

/** Gets `path`, and lends a 200 or a 206 to `read`. Any other answer, and a body that is cut off, throw a ClientError. */
export async function stream(
  { url, token, transport = fetchTransport }: Connection,
  path: string,
  conditions: Record<string, string>,
  signal: AbortSignal,
  read: (answer: Streamed) => Promise<void>,
): Promise<void> {
  const headers = { authorization: `Bearer ${token}`, "accept-encoding": "identity", ...conditions };
  // Ends the request also where `read` never begins on the body.
  const done = new AbortController();
  signal.addEventListener("abort", () => done.abort(signal.reason));
  const { stream: get = fetchStream } = transport;
  const request: Request = { method: "GET", headers, signal: done.signal };
  const answer = await get(urlOf(url, path), request).catch((error) => noAnswer(url, error));
  async function* body(): AsyncIterable<Uint8Array> {
    try {
      yield* answer.body;
    } catch (error) {
      noAnswer(url, error);
    }
  }
  try {
    if (answer.status !== 200 && answer.status !== 206)
      throw refusalIn(answer.status, await textOf(answer.body).catch((error) => noAnswer(url, error)));
    await read({ status: answer.status, header: (name) => answer.header(name), body: body() });
  } finally {
    done.abort();
  }
}

function parse(text: string): Fields {
  try {
    return fieldsOf(JSON.parse(text));
  } catch {
    return {};
  }
}
