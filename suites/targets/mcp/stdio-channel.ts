import { cut, type Fields, fieldsOf } from "../../../spec/judges/finding.ts";
import { parseJson } from "../http.ts";
import { Launched } from "../launch.ts";
import { answerServer, type Channel, type Headers, type McpAnswer, McpFailure } from "./channel.ts";

const CLOSE_GRACE_MS = 2_000;
/** After an exit, what is still in the pipe may hold an answer. A child of the server may keep the pipe open. */
const DRAIN_MS = 200;
const CLUE_CHARACTERS = 1_500;
/** Servers write a response's id before its result or after it, so one of a long line's two ends has it. */
const ID_AT_AN_END = [/^\s*\{(?:\s*"jsonrpc"\s*:\s*"2\.0"\s*,)?\s*"id"\s*:\s*(\d+)/, /"id"\s*:\s*(\d+)[^{}]*\}\s*$/];
const END_CHARACTERS = 100;
const DELIVERED = { status: 200, headers: {} };

interface Waiter {
  resolve(answer: McpAnswer): void;
  reject(error: unknown): void;
}

/** JSON-RPC in lines, over the standard input and output of a command that this starts. */
export class StdioChannel implements Channel {
  private readonly process: Launched;
  private readonly waiters = new Map<unknown, Waiter>();
  private lastId = 0;
  private line = { start: "", end: "", bytes: 0 };
  private stray?: string;
  private stderr = "";
  private failure?: Error;

  constructor(
    command: string[],
    environment: Record<string, string>,
    private readonly maxBytes: number,
  ) {
    this.process = new Launched(command, environment);
    const { child, ended } = this.process;
    // A write to a server that has gone fails, and its exit is what gets reported.
    child.stdin?.on("error", () => {});
    child.stdout?.on("data", (text: string) => this.take(text));
    child.stderr?.on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-CLUE_CHARACTERS);
    });
    const exited = (): void => this.fail(new McpFailure(`The MCP server ${this.process.ending}.${this.clues()}`));
    ended.then(
      () => {
        child.once("close", exited);
        setTimeout(() => setImmediate(exited), DRAIN_MS);
      },
      (error) => this.fail(error),
    );
  }

  async request(method: string, params: Fields, _headers: Headers, signal?: AbortSignal): Promise<McpAnswer> {
    signal?.throwIfAborted();
    if (this.failure) throw this.failure;
    const id = ++this.lastId;
    const cancel = (): void => {
      this.waiters.get(id)?.reject(signal?.reason);
      if (method !== "initialize") void this.tell({ method: "notifications/cancelled", params: { requestId: id } });
    };
    signal?.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.waiters.set(id, { resolve, reject });
        void this.tell({ id, method, params });
      });
    } finally {
      this.waiters.delete(id);
      signal?.removeEventListener("abort", cancel);
    }
  }

  async tell(message: Fields): Promise<McpAnswer> {
    this.process.child.stdin?.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    return { ...DELIVERED, body: undefined, text: "" };
  }

  clues(): string {
    const stray = this.stray ?? this.line.start;
    const printed = stray && ` It printed on stdout what is no JSON-RPC message: ${JSON.stringify(cut(stray, 200))}.`;
    return printed + (this.stderr.trim() && ` Its stderr ends with:\n${this.stderr.trimEnd()}`);
  }

  async close(): Promise<void> {
    this.fail(new McpFailure("The connection to the MCP server was closed."));
    this.process.child.stdin?.end();
    await this.process.stop("SIGTERM", CLOSE_GRACE_MS);
  }

  private fail(error: Error): void {
    this.failure ??= error;
    for (const { reject } of this.waiters.values()) reject(this.failure);
  }

  private take(text: string): void {
    for (const [index, piece] of text.split("\n").entries()) {
      if (index > 0) this.endLine();
      const { line } = this;
      if (line.bytes <= this.maxBytes) line.start += piece;
      line.end = (line.end + piece).slice(-END_CHARACTERS);
      line.bytes += Buffer.byteLength(piece);
    }
  }

  /** A line that is no message is passed over, as the official clients do, since many servers print a banner. */
  private endLine(): void {
    const { start: text, end, bytes } = this.line;
    this.line = { start: "", end: "", bytes: 0 };
    if (bytes > this.maxBytes) {
      const id = ID_AT_AN_END[0]?.exec(text)?.[1] ?? ID_AT_AN_END[1]?.exec(end)?.[1];
      if (id === undefined) this.stray ??= text;
      this.waiters.get(Number(id))?.resolve({ ...DELIVERED, body: undefined, text, cutOff: true });
      return;
    }
    const body = fieldsOf(parseJson(text));
    if ("method" in body) answerServer(this, body, {});
    else if (typeof body.id === "number") this.waiters.get(body.id)?.resolve({ ...DELIVERED, body, text });
    else if (text.trim()) this.stray ??= text;
  }
}
