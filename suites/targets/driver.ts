import type { Reply } from "../../spec/judges/history.ts";
import type { Tool } from "../../spec/protocol.ts";
import type { RequirementId } from "../../spec/requirements.ts";
import type { Description, Retained } from "../../spec/schemas/control.ts";
import type { OfficialClient } from "./mcp/official-client.ts";

export interface Call {
  tool: Tool;
  /** Undefined for a call with no token. */
  token: string | undefined;
  /** Pass it on as it is: many checks send inputs that must be refused. */
  input: Record<string, unknown>;
  /** Set on a call that the check means to hang up on. */
  signal?: AbortSignal;
  /** The revision of MCP to speak, which is one that `mcpRevisions` gave. */
  revision?: string;
}

/** A request body given as bytes. */
export interface RawBody {
  bytes: Uint8Array;
  /** `pieces` declares the length and sends the bytes in two writes; `chunked` declares none. */
  framing: "whole" | "pieces" | "chunked";
  /** Bodies with the same signal share a connection that no other call uses, until it is aborted. */
  connection?: AbortSignal;
}

export interface StreamListener {
  frame(text: string, binary?: boolean): void;
  closed(code: number): void;
}

export interface StreamSocket {
  send(text: string): void;
  pause(): void;
  resume(): void;
  close(): void;
}

export interface TransferRequest {
  token: string | undefined;
  leaseId: string;
  /** Such as `Range`. */
  headers: Record<string, string>;
  /** Hangs up. It is aborted once the harness is done with the answer. */
  signal: AbortSignal;
}

export interface TransferReply {
  status: number;
  /** By lower-case name. */
  headers: Record<string, string | string[] | undefined>;
  /** It reads from the connection only as it is asked to, and throws if the body is cut off. */
  body: AsyncIterable<Uint8Array>;
  /** The port of the connection's own end, by which the harness finds how much the sockets hold. */
  localPort?: number;
}

/** A set-up call was answered, but not as spec/target.md says. */
export class ControlError extends Error {
  override readonly name = "ControlError";

  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

/** A bug in a user's driver. It says nothing of the target, so it ends the run with no verdict. */
export class DriverFault extends Error {}

/**
 * Translates between the checks and one implementation. The first four methods are needed. What needs a method that
 * is left out is reported as untested. A method that gets no answer rejects; the harness bounds every wait.
 */
export interface Driver {
  describe(): Promise<Omit<Description, "capabilities"> & { capabilities?: string[] }>;
  /** Grants or renews access, and returns a token. */
  grant(workspace: string, principal: string): Promise<string>;
  /** `keepSeconds` is given only where `retention` is claimed. */
  retain(workspace: string, bytes: Uint8Array, mediaType: string, keepSeconds?: number): Promise<Retained>;
  call(call: Call): Promise<Reply>;

  /** The calls that `call` takes. The default is all four. */
  tools?: Tool[];
  /** Requirements that this driver meets by itself, with why. They can fail, but are never credited as passed. */
  uncredited?: Partial<Record<RequirementId, string>>;

  withdraw?(workspace: string, principal: string): Promise<void>;
  changePolicy?(workspace: string): Promise<void>;
  /** Replaces an artifact's stored bytes, or with null removes them. Not needed where `retain` gives a path. */
  tamper?(artifactId: string, bytes: Uint8Array | null): Promise<void>;
  hold?: {
    begin(artifactId: string): Promise<void>;
    count(artifactId: string): Promise<number>;
    end(artifactId: string): Promise<void>;
  };
  recreate?(): Promise<void>;
  /** For a target that the harness does not launch: stops it, abruptly for a crash, and starts it again. */
  restart?(how: "restart" | "crash"): Promise<void>;

  /** For `retention`. */
  deleteArtifact?(workspace: string, artifactId: string): Promise<void>;
  /** For `retention`: an upload that passes each chunk on as it comes. */
  retainSlowly?(workspace: string, chunks: AsyncIterable<Uint8Array>, byteLength: number): Promise<Retained>;
  /** For `transfer`: resolves once the answer's head has come. */
  transfer?(request: TransferRequest): Promise<TransferReply>;

  /** A call whose HTTP body is given as bytes. */
  post?(call: Omit<Call, "input">, body: RawBody): Promise<Reply>;
  /** A page of the ledger. The query's values are text, since some checks send malformed ones. */
  page?(token: string | undefined, query: Record<string, string>, runId?: string): Promise<Reply>;
  /** Opens a stream of the ledger, and sends nothing on it yet. */
  stream?(listener: StreamListener, runId?: string): Promise<StreamSocket>;

  /** For MCP: the revisions that the server offers. Every case runs in each. */
  mcpRevisions?(token: string): Promise<string[]>;
  /** For MCP: the tools of all pages of `tools/list`, or how the server refused that. */
  listTools?(token: string, revision?: string): Promise<{ tools: Record<string, unknown>[] } | { refusal: string }>;
  /** @internal The official client at the server's `/mcp`, which only `--transport mcp` has. */
  officialClient?(token: string | undefined, revision?: string): Promise<OfficialClient>;

  close?(): Promise<void>;
}
