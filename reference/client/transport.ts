import { type Fields, fieldsOf, isObject, show } from "../../spec/judges/finding.ts";
import { ERROR_CODES } from "../../spec/protocol.ts";
import { ClientError } from "./errors.ts";

export interface Request {
  method: "GET" | "POST";
  headers: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
}

/** One HTTP exchange. It rejects if no whole answer came. */
export type Transport = (url: string, request: Request) => Promise<{ status: number; text: string }>;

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

export const fetchTransport: Transport = async (url, request) => {
  const response = await fetch(url, { ...request, redirect: "error" });
  let length = 0;
  const bounded = new TransformStream<Uint8Array>({
    transform(chunk, output) {
      length += chunk.length;
      if (length > MAX_ANSWER_BYTES) throw tooLong();
      output.enqueue(chunk);
    },
  });
  return { status: response.status, text: await new Response(response.body?.pipeThrough(bounded)).text() };
};

/** Posts `input`, or gets `path` if there is none. Returns the answer's `data`, or throws a ClientError. */
export async function exchange(
  { url, token, transport = fetchTransport }: Connection,
  path: string,
  input?: object,
  signal?: AbortSignal,
): Promise<Fields> {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const request: Request = { method: input ? "POST" : "GET", headers, body: JSON.stringify(input), signal };
  const { status, text } = await transport(url.replace(/\/$/, "") + path, request).catch((error: Error) => {
    const { message } = error.cause instanceof Error ? error.cause : error;
    throw new ClientError("no_answer", `${url}: ${message}`);
  });
  const { data, error } = parse(text);
  if (status === 200 && isObject(data)) return data;
  const refusal = fieldsOf(error);
  const code = ERROR_CODES.find((known) => known === refusal.code);
  throw code
    ? new ClientError(code, String(refusal.message))
    : new ClientError("bad_answer", `status ${status} with ${show(text)}`);
}

function parse(text: string): Fields {
  try {
    return fieldsOf(JSON.parse(text));
  } catch {
    return {};
  }
}
