import { VERSION } from "../../../spec/installation.ts";
import { cut, type Fields, fieldsOf } from "../../../spec/judges/finding.ts";
import { type Channel, type Headers, type McpAnswer, McpFailure, METHOD_NOT_FOUND, resultOf } from "./channel.ts";
import { argumentHeaders, headerValue } from "./headers.ts";

/** The old era opens with `initialize`. In the new one there is no session, and each request names its revision. */
export const ERAS = ["old", "new"] as const;
export type Era = (typeof ERAS)[number];

/** What this client asks for. In the old era a server may answer with an earlier revision. */
const REVISIONS: Record<Era, string> = { old: "2025-11-25", new: "2026-07-28" };
export const eraOf = (revision: string): Era => (revision === REVISIONS.new ? "new" : "old");

export const CLIENT_INFO = { name: "rangecheck", version: VERSION };
const SESSION_ID = "mcp-session-id";
const HEADER_MISMATCH = -32020;
const MOST_PAGES = 1_000;
const META = {
  "io.modelcontextprotocol/protocolVersion": REVISIONS.new,
  "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
  "io.modelcontextprotocol/clientCapabilities": {},
};

/** A request that prepares for calls was answered, but not with its result. */
export class Declined extends McpFailure {
  constructor(
    readonly method: string,
    readonly answer: McpAnswer,
  ) {
    const status = answer.status === 200 ? "" : `status ${answer.status} and `;
    const text = answer.cutOff ? "more than the size limit" : JSON.stringify(cut(answer.text, 300));
    super(`The MCP server answered ${method} with ${status}${text}.`);
  }

  /** A server of the new era alone refuses `initialize` with the revisions that it has. */
  get namesNewEra(): boolean {
    return this.method === "initialize" && this.answer.text.includes(REVISIONS.new);
  }
}

/** Requests to a server in one revision, with one set of headers. */
export class Session {
  private tools: Fields[] = [];

  private constructor(
    private readonly channel: Channel,
    readonly era: Era,
    readonly revision: string,
    private readonly headers: Headers,
  ) {}

  /** The new era needs no greeting, so there this sends nothing. */
  static async open(channel: Channel, era: Era, given: Headers, signal?: AbortSignal): Promise<Session> {
    if (era === "new")
      return new Session(channel, era, REVISIONS.new, { ...given, "mcp-protocol-version": REVISIONS.new });
    const hello = { protocolVersion: REVISIONS.old, capabilities: {}, clientInfo: CLIENT_INFO };
    const answer = await channel.request("initialize", hello, given, signal);
    const { protocolVersion } = resultOf(answer);
    if (typeof protocolVersion !== "string" || !/^[!-~]{1,32}$/.test(protocolVersion))
      throw new Declined("initialize", answer);
    const id = answer.headers[SESSION_ID];
    const headers = { ...given, "mcp-protocol-version": protocolVersion, ...(id && { [SESSION_ID]: `${id}` }) };
    const noted = await channel.tell({ method: "notifications/initialized" }, headers);
    if (noted.status >= 300) throw new Declined("notifications/initialized", noted);
    return new Session(channel, era, protocolVersion, headers);
  }

  /** As `open`, but it rejects with Declined unless the server shows that it offers the era. */
  static async offered(channel: Channel, era: Era, headers: Headers, signal?: AbortSignal): Promise<Session> {
    const session = await Session.open(channel, era, headers, signal);
    if (era === "old") return session;
    const answer = await session.request("server/discover", {}, signal);
    const { supportedVersions } = resultOf(answer);
    if (Array.isArray(supportedVersions) && supportedVersions.includes(REVISIONS.new)) return session;
    // A server that lacks discovery still offers the era if it lists its tools in that era's form.
    if (supportedVersions === undefined && fieldsOf(fieldsOf(answer.body).error).code === METHOD_NOT_FOUND) {
      if ("resultType" in resultOf(await session.request("tools/list", {}, signal))) return session;
    }
    throw new Declined("server/discover", answer);
  }

  /** Whether the server keeps this session, and so can lose it. */
  get isKept(): boolean {
    return SESSION_ID in this.headers;
  }

  /** The tools of all pages, as the server describes them. */
  async listTools(signal?: AbortSignal): Promise<Fields[]> {
    const listed: Fields[][] = [];
    for (let cursor: unknown; listed.length < MOST_PAGES; ) {
      const answer = await this.request("tools/list", { cursor }, signal);
      const { tools, nextCursor } = resultOf(answer);
      if (!Array.isArray(tools)) throw new Declined("tools/list", answer);
      listed.push(tools.map(fieldsOf));
      if (typeof nextCursor !== "string" || nextCursor === "") {
        this.tools = listed.flat();
        return this.tools;
      }
      if (nextCursor === cursor) break;
      cursor = nextCursor;
    }
    throw new McpFailure("The pages of the MCP server's tools/list do not end.");
  }

  async callTool(name: string, input: Fields, signal?: AbortSignal): Promise<McpAnswer> {
    const send = (): Promise<McpAnswer> => {
      const schema = this.tools.find((tool) => tool.name === name)?.inputSchema;
      const mirrored = { "mcp-name": headerValue(name), ...argumentHeaders(schema, input) };
      return this.request("tools/call", { name, arguments: input }, signal, mirrored);
    };
    const wasListed = this.tools.length > 0;
    const answer = await send();
    if (wasListed || fieldsOf(fieldsOf(answer.body).error).code !== HEADER_MISMATCH) return answer;
    // Only the listing says which arguments the server wants in headers too.
    await this.listTools(signal);
    return send();
  }

  async end(): Promise<void> {
    if (this.isKept) await this.channel.endSession?.(this.headers);
  }

  private request(method: string, params: Fields, signal?: AbortSignal, mirrored?: Headers): Promise<McpAnswer> {
    if (this.era === "old") return this.channel.request(method, params, this.headers, signal);
    const headers = { ...this.headers, "mcp-method": method, ...mirrored };
    return this.channel.request(method, { ...params, _meta: META }, headers, signal);
  }
}
