import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { INLINE_LIMIT_BYTES } from "../../../spec/limits.ts";
import type { ReadyLine } from "../../../spec/schemas/control.ts";
import type { Core } from "../../core/core.ts";
import { Refusal } from "../../core/refusal.ts";
import { checkKeep, QuotaExceeded } from "../../core/retention/rules.ts";
import type { Artifact } from "../../core/storage.ts";
import { credentialOf, type Host, type Identify } from "../host.ts";
import { sendRefusal } from "../http.ts";
import { sizeInJson } from "../model/text.ts";
import { Routes } from "../routes.ts";
import { STREAM_PATH } from "../stream.ts";
import { Target, type Tested } from "../target.ts";
import { callTool, definitionOf, isProtocolTool, TOOL_NAMES, type ToolName } from "../tools.ts";
import {
  envelopeSchema,
  presentedIn,
  type SdkContext,
  type SdkServer,
  type SdkTool,
  type StandardSchema,
} from "./host-sdk.ts";
import { preview, type ToolResult } from "./preview.ts";
import { incomingOf, WebAnswer } from "./web.ts";

const PREFIX = /^(\/[\w.~-]+)*$/;
const OWN_PATH = /^\/(?:v1\/(?:tools|workflows|executions|leases)\/|mcp(?:\?|$))/;

export interface MountOptions {
  /** Asked when a call arrives, and again after its I/O. */
  identify: Identify;
  /** The path that the routes stand under, such as `/outputs`. There is none by default. */
  prefix?: string;
}

export interface WrapOptions {
  /** How long its stored results are kept. Without it, they stay until they are deleted. */
  keepSeconds?: number;
}

/** The protocol and the tools, inside a server that has its own authentication. */
export class Mounted {
  private readonly host: Host;
  private readonly routes: Routes;
  private target?: Target;

  constructor(
    private readonly core: Core,
    { identify, prefix = "" }: MountOptions,
  ) {
    if (typeof identify !== "function") throw new TypeError("mount needs identify, a function that names the caller.");
    this.host = { identify, prefix: prefix.replace(/\/$/, "") };
    if (!PREFIX.test(this.host.prefix))
      throw new TypeError(`A prefix is like /outputs, not ${JSON.stringify(prefix)}.`);
    this.routes = new Routes(core, this.host);
  }

  /** The handler on the web's `Request` and `Response`. A path that is not ours gets 404. */
  readonly fetch = async (request: Request): Promise<Response> => {
    if (!this.matches(OWN_PATH, new URL(request.url).pathname)) return new Response(null, { status: 404 });
    const answer = new WebAnswer(request.signal);
    // A transfer's Response is there long before it has been served.
    const served = this.routes.serve(incomingOf(request), answer);
    return Promise.race([answer.response, served.then(() => answer.response)]);
  };

  /** The same for `node:http`. It returns false, and touches nothing, for a path that is not ours. */
  readonly handle = (request: IncomingMessage, response: ServerResponse): boolean => {
    if (!this.matches(OWN_PATH, request.url)) return false;
    this.routes.serve(request, response).catch((error) => sendRefusal(response, Refusal.from(error)));
    return true;
  };

  /** For the `upgrade` event of `node:http`: takes the ledger's WebSocket streams, and returns false for the rest. */
  readonly upgrade = (request: IncomingMessage, socket: Duplex, head: Buffer): boolean => {
    if (!this.matches(STREAM_PATH, request.url)) return false;
    this.routes.upgrade(request, socket, head);
    return true;
  };

  /** Registers the tools on an `McpServer` of the official SDK, and returns that server. */
  addTools<Server extends SdkServer>(server: Server, names: readonly ToolName[] = TOOL_NAMES): Server {
    for (const name of names) {
      if (!TOOL_NAMES.includes(name)) throw new TypeError(`The tools are ${TOOL_NAMES.join(", ")}.`);
      const config = { ...definitionOf(name), outputSchema: isProtocolTool(name) ? envelopeSchema(name) : undefined };
      const call = (input: unknown, context: SdkContext): unknown =>
        callTool(this.core.services, name, credentialOf(this.host, presentedIn(context)), input);
      server.registerTool(name, config as never, call as never);
    }
    return server;
  }

  /** Takes what `registerTool` returned. From then on, a result past the inline limit becomes a preview with its handle. */
  wrap<Tool extends SdkTool>(tool: Tool, { keepSeconds }: WrapOptions = {}): Tool {
    checkKeep(keepSeconds);
    const { handler } = tool;
    if (typeof handler !== "function") throw new TypeError("wrap takes what registerTool returned.");
    const callback = async (...args: unknown[]): Promise<unknown> => {
      let result: ToolResult & { resultType?: string };
      try {
        result = await handler(...args);
      } catch (error) {
        // The SDK would make the message a result, however long.
        if (!(error instanceof Error) || sizeInJson(error.message) <= INLINE_LIMIT_BYTES) throw error;
        result = { content: [{ type: "text", text: error.message }], isError: true };
      }
      const isFinal = (result?.resultType ?? "complete") === "complete";
      if (!result || !isFinal || sizeInJson(result) <= INLINE_LIMIT_BYTES) return result;
      return this.store(
        result,
        tool.outputSchema as StandardSchema | undefined,
        args.at(-1) as SdkContext,
        keepSeconds,
      );
    };
    tool.update({ callback: callback as never });
    return tool;
  }

  /**
   * For tests alone: serves the control API, which takes no token, on a loopback port of its own. Print the result as
   * one line of JSON, and `rangecheck run` can test your server.
   */
  serveControl(tested: Tested): Promise<ReadyLine> {
    this.target = new Target(this.core, { name: "mounted server", ...tested });
    return this.target.start();
  }

  /** Drops the streams, and ends the control API. */
  close(): void {
    this.routes.dropStreams();
    this.target?.stop();
  }

  private matches(route: RegExp, url = ""): boolean {
    return url.startsWith(this.host.prefix) && route.test(url.slice(this.host.prefix.length));
  }

  private async store(
    result: ToolResult,
    schema: StandardSchema | undefined,
    context: SdkContext,
    keepSeconds?: number,
  ): Promise<ToolResult> {
    const { access, artifacts } = this.core.services;
    const undoings: (() => Promise<unknown>)[] = [];
    try {
      const { workspace } = await access.authenticate(credentialOf(this.host, presentedIn(context)));
      return await preview(result, schema, (bytes, mediaType): Promise<Artifact> => {
        const retained = artifacts.retain(workspace, [bytes], mediaType, keepSeconds);
        undoings.push(async () => this.core.collector.delete(workspace, (await retained).artifact_id));
        return retained;
      });
    } catch (error) {
      // Nobody will get the handles of the parts that were stored.
      await Promise.allSettled(undoings.map((undo) => undo()));
      const why = error instanceof QuotaExceeded ? "the workspace's quota is used up" : Refusal.from(error).code;
      // The tool's effects have happened, so its caller must not take this for a failure to run.
      const text = `The tool has run, but its result is too large to return and could not be stored (${why}).`;
      return { content: [{ type: "text", text }], isError: true };
    }
  }
}
