import { rangeClass } from "../../../fixtures/generators/ranges.ts";
import { cut, type Fields, fieldsOf, show } from "../../../spec/judges/finding.ts";
import type { Exchange, Reply } from "../../../spec/judges/history.ts";
import { judgePage } from "../../../spec/judges/pages.ts";
import { judgeWire } from "../../../spec/judges/wire.ts";
import { DEFAULT_PAGE_LIMIT, INLINE_LIMIT_BYTES } from "../../../spec/limits.ts";
import { ledgerPath, TOOL_PATHS } from "../../../spec/protocol.ts";
import { INPUTS } from "../../../spec/schemas/calls.ts";
import type { Delivery } from "../../../spec/schemas/evidence.ts";
import { PageQuery } from "../../../spec/schemas/ledger.ts";
import { Inconclusive, Lacking } from "../../engine/check.ts";
import type { RawBody } from "../../targets/driver.ts";
import type { Answer, CallRequest, PageAnswer, Sender, TransferAsking } from "./answer.ts";
import { judgeResult } from "./judge-call.ts";
import { judgeMcpResult } from "./judge-mcp.ts";
import { judgeAnyAnswer, noteCall, type Recording, stepOf } from "./recording.ts";
import { recordTransfer, type TransferAnswer } from "./transfer.ts";

const MOST_DELIVERIES = 200;

/** HTTP lets a server refuse a body of undeclared length in its own words, and give up on a spoiled connection. */
const mayBeMishandled = (raw?: RawBody): boolean => raw?.framing === "chunked" || raw?.connection !== undefined;

/** How a step says which revision of MCP it used. */
export const inRevision = (revision?: string): string => (revision ? ` (MCP ${revision})` : "");

const showChange = (change: Fields = {}): string =>
  Object.entries(change)
    .map(([name, value]) => (value === undefined ? `, without ${name}` : `, with ${cut(name, 40)} ${show(value)}`))
    .join("");

/** Every exchange of a case passes through here. What it finds fails its own requirement, and the case goes on. */
export class Recorder {
  readonly calls: Answer[] = [];
  readonly pages: PageAnswer[] = [];
  readonly refusedPages: PageAnswer[] = [];
  /** By workspace and lease id, the opens that may have made the lease. A read may be of the artifact of any. */
  private readonly opens = new Map<string, Set<CallRequest>>();
  readonly deliveries: Delivery[] = [];
  /** Set when the check has returned, so that a loop of calls that it left behind ends. */
  ended = false;

  constructor(private readonly context: Recording) {}

  call(caller: Sender, request: CallRequest): Promise<Answer> {
    const { tool, raw, hangUp } = request;
    const obstacle = this.obstacleTo(caller, request);
    // Not thrown, which would leave the other calls of a `Promise.all` with nobody to hear of their end.
    if (obstacle) {
      const refused = Promise.reject(obstacle);
      refused.catch(() => {});
      return refused;
    }
    const input = { ...request.input, ...request.change };
    const send = (): Promise<Reply> => {
      const { driver } = caller.target;
      const call = { tool, token: caller.token, input, signal: hangUp, revision: this.context.revision };
      return raw && driver.post ? driver.post(call, raw) : driver.call(call);
    };
    const wellFormed = INPUTS[tool].safeParse(input).success;
    const leaseKey = `${caller.actor?.workspace}/${input.lease_id}`;
    const candidates = this.opens.get(leaseKey) ?? new Set();
    if (tool === "open_read") this.opens.set(leaseKey, candidates.add(request));
    if (typeof request.input.offset === "number")
      this.context.leaks.watch(request.artifact.bytes, request.input.offset);

    let firstSentAt: number | undefined;
    const record = (exchange: Exchange, silence?: string): Answer => {
      firstSentAt ??= exchange.sentAt;
      const { run_id } = fieldsOf(exchange.reply?.body);
      const isRefusal = !["ok", "no answer", "unavailable"].includes(exchange.outcome);
      if (isRefusal && firstSentAt === exchange.sentAt) candidates.delete(request);
      const named =
        tool === "read_range" && [...candidates].find((it) => it.artifact.id === exchange.data.artifact_id)?.artifact;
      const artifact = named && named.id !== request.artifact.id ? named : request.artifact;
      const what = (): string =>
        `${tool} ${request.label}${showChange(request.change)}${raw ? `, its body ${raw.name}` : ""}${inRevision(this.context.revision)}`;
      const body = (): string => (raw ? cut(Buffer.from(raw.bytes).toString(), 400) : show(input));
      const answer: Answer = Object.assign(exchange, {
        actor: caller.actor,
        tool,
        input,
        runId: typeof run_id === "string" ? run_id : undefined,
        byteLength: artifact.size,
        operation: noteCall(this.context, caller, exchange, {
          tool,
          input,
          irregular: !wellFormed || (raw !== undefined && exchange.outcome !== "ok"),
        }),
        artifact,
        firstSentAt,
        silence,
        asked: request.variety ? `${tool} ${request.variety}` : tool,
        step: stepOf(
          caller,
          what,
          () => `${this.context.revision ? `tools/call ${tool}` : TOOL_PATHS[tool]} ${body()}`,
          exchange,
          silence,
        ),
      });
      this.calls.push(answer);
      if (!request.quiet) this.context.steps.add(answer.step);
      if (answer.reply) this.judgeCall(answer, answer.reply, request);
      return answer;
    };
    return this.context.transport.exchange(tool, send, record, {
      hangUp,
      mayDrop: request.mayDrop ?? mayBeMishandled(raw),
    });
  }

  /** Resolves once the answer's head has come. */
  async transfer(caller: Sender, asking: TransferAsking): Promise<TransferAnswer> {
    if (this.ended) throw new Inconclusive("the case has ended");
    return recordTransfer(this.context, caller, asking, (answer) => this.calls.push(answer));
  }

  /** `quiet` keeps the page out of the steps, where it is only how the suite looks at the ledger. */
  page(caller: Sender, query: Record<string, string | number>, runId?: string, quiet = false): Promise<PageAnswer> {
    if (!caller.target.driver.page) throw new Lacking("the driver does not offer the ledger's pages");
    const texts = Object.fromEntries(Object.entries(query).map(([name, value]) => [name, String(value)]));
    const send = async (): Promise<Reply> =>
      (await caller.target.driver.page?.(caller.token, texts, runId)) ?? { body: undefined };
    const wellFormed = PageQuery.safeParse(query).success;
    const request = (): string => `GET ${ledgerPath("events", runId)}?${new URLSearchParams(texts)}`;

    return this.context.transport.exchange("a page of the ledger", send, (exchange, silence) => {
      const { items } = exchange.data;
      const page: PageAnswer = Object.assign(exchange, {
        actor: caller.actor,
        after: Number(query.after ?? 0),
        limit: Number(query.limit ?? DEFAULT_PAGE_LIMIT),
        ofRun: runId,
        operation: noteCall(this.context, caller, exchange, { tool: "page", input: { runId }, irregular: !wellFormed }),
        items: Array.isArray(items) ? items.map(fieldsOf) : [],
        silence,
        asked: runId ? "a run's page" : "a page",
        step: stepOf(caller, request, request, exchange, silence),
      });
      if (!quiet) this.context.steps.add(page.step);
      if (page.reply) this.context.steps.report(judgePage(page, page.reply, wellFormed), page.step);
      if (page.outcome === "ok" && wellFormed) this.pages.push(page);
      else this.refusedPages.push(page);
      return page;
    });
  }

  private obstacleTo({ target: { driver } }: Sender, { tool, raw }: CallRequest): Inconclusive | undefined {
    if (this.ended) return new Inconclusive("the case has ended");
    if (driver.tools?.includes(tool) === false) return new Lacking(`the driver does not offer ${tool}`);
    return raw && !driver.post ? new Lacking("the driver sends no raw HTTP bodies") : undefined;
  }

  private judgeCall(answer: Answer, reply: Reply, { tool, raw, blockBytes }: CallRequest): void {
    const { steps } = this.context;
    const { input, outcome, runId, step, artifact } = answer;
    steps.reach("outcome", outcome);
    steps.reach("call", tool);
    if (!mayBeMishandled(raw))
      steps.report(judgeWire(answer, reply, (raw?.bytes.length ?? 0) > INLINE_LIMIT_BYTES), step);
    const listing = this.context.settings.mcp?.get(this.context.revision);
    if (listing) steps.report(judgeMcpResult(answer, listing instanceof Map ? listing.get(tool) : undefined), step);
    judgeAnyAnswer(this.context, answer);
    if (outcome !== "ok") return;
    // The success of a call that had to be refused is for its check to report.
    const { artifact_id = artifact.id, offset = 0 } = input;
    if (answer.operation.irregular || artifact_id !== artifact.id || Number(offset) > artifact.size) return;
    const { findings, bytes } = judgeResult(answer, artifact, blockBytes);
    steps.report(findings, step);
    if (!bytes) return;
    answer.bytes = bytes;
    const range = { offset: Number(offset), length: Number(input.length) };
    steps.reach("range", rangeClass(range, artifact.size));
    if (tool === "read_range" && this.deliveries.length < MOST_DELIVERIES) {
      this.deliveries.push({
        kind: "piece",
        run_id: runId ?? null,
        artifact: artifact.handle,
        ...range,
        result: answer.data,
      });
    }
  }
}
