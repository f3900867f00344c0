import { fieldsOf } from "../../../spec/judges/finding.ts";
import type { Exchange, Reply, Transferred } from "../../../spec/judges/history.ts";
import { decode } from "../../../spec/judges/http/content.ts";
import { codingOf } from "../../../spec/judges/http/exchange.ts";
import {
  ADMITTED,
  type Head,
  hasContent,
  judgeRunHeader,
  judgeTransferHead,
  spanOf,
} from "../../../spec/judges/transfer.ts";
import { judgeWire } from "../../../spec/judges/wire.ts";
import { RUN_ID_HEADER, transferPath } from "../../../spec/protocol.ts";
import { Lacking } from "../../engine/check.ts";
import type { TransferReply } from "../../targets/driver.ts";
import { MAX_RESPONSE_BYTES, parseJson } from "../../targets/http.ts";
import type { Answer, Sender, TransferAsking } from "./answer.ts";
import { judgeAnyAnswer, noteCall, type Recording, stepOf } from "./recording.ts";
import { TransferBody } from "./transfer-body.ts";

export type TransferAnswer = Answer & { body?: TransferBody };

/** One try, as far as the answer's head. */
type Tried = Reply & { head: Head; reply: TransferReply; connection: AbortController };

const SHOWN_FIELDS = /^(content-|etag|repr-digest|rangecheck-)/;

async function textOf({ body }: TransferReply): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > MAX_RESPONSE_BYTES) break;
  }
  return Buffer.concat(chunks);
}

async function send(
  context: Recording,
  { target, token }: Sender,
  { leaseId, headers = {} }: TransferAsking,
): Promise<Tried> {
  const connection = new AbortController();
  context.defer(() => connection.abort());
  const reply = (await target.driver.transfer?.({
    token,
    leaseId,
    headers,
    signal: connection.signal,
  })) as TransferReply;
  const { status } = reply;
  const fields = new Map(Object.entries(reply.headers).map(([name, value]) => [name, [value].flat().join(", ")]));
  const tried = { status, head: { status, fields }, reply, connection };
  if (hasContent(status)) return { ...tried, body: { run_id: fields.get(RUN_ID_HEADER), data: {} } };
  const bytes = await textOf(reply).finally(() => connection.abort());
  if (ADMITTED.includes(status)) return { ...tried, body: { run_id: fields.get(RUN_ID_HEADER), data: {} } };
  // A server that compresses every envelope may do so here too, although the request rules that out.
  const decoded = decode(codingOf(fields), bytes, MAX_RESPONSE_BYTES) ?? bytes;
  const text = decoded.toString();
  const contentType = fields.get("content-type") ?? "";
  return { ...tried, text, body: parseJson(text), byteLength: decoded.length, contentType };
}

function endingOf({ transferred, body }: TransferAnswer): string {
  if (!body || transferred?.end === "whole") return "";
  return `, ${transferred?.end === "cut off" ? "cut off after" : "read as far as"} ${body.received} of ${body.length} bytes`;
}

function answerOf(
  context: Recording,
  caller: Sender,
  asking: TransferAsking,
  exchange: Exchange,
  silence?: string,
): TransferAnswer {
  const { leaseId, label, artifact, headers = {} } = asking;
  const tried = exchange.reply as Tried | undefined;
  const admitted = exchange.outcome === "ok" ? tried?.head : undefined;
  const { run_id } = fieldsOf(tried?.body);
  const asked = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  const what = (): string => [`transfer ${label}`, ...asked].join(", ");
  const request = (): string => [`GET ${transferPath(leaseId)}`, ...asked].join(", ");
  const input = { lease_id: leaseId, artifact_sha256: artifact.handle.artifact_sha256 };
  const bodiless = admitted && !hasContent(admitted.status);
  const transferred: Transferred | undefined = admitted && {
    status: admitted.status,
    end: bodiless ? "whole" : "left",
    endedAt: exchange.answeredAt,
  };
  const answer: TransferAnswer = Object.assign(exchange, {
    actor: caller.actor,
    tool: "transfer" as const,
    input,
    transferred,
    runId: typeof run_id === "string" ? run_id : undefined,
    operation: noteCall(context, caller, exchange, { tool: "transfer", input, bodiless }),
    artifact,
    firstSentAt: exchange.sentAt,
    silence,
    asked: "transfer",
    step: stepOf(caller, what, request, exchange, silence),
  });
  if (!admitted) return answer;
  const shown = [...admitted.fields].filter(([name]) => SHOWN_FIELDS.test(name)).map((field) => field.join(": "));
  answer.step.text = () => `${caller.name}: ${what()} → ${admitted.status}${endingOf(answer)}`;
  answer.step.exchange = () => ({
    request: `${caller.name}: ${request()}`,
    response: [admitted.status, ...shown].join(", "),
  });
  return answer;
}

function judge(
  context: Recording,
  answer: TransferAnswer,
  tried: Tried,
  { headers = {}, artifact, ifBroken }: TransferAsking,
): void {
  const { steps } = context;
  const { step, transferred } = answer;
  const { head, reply, connection } = tried;
  steps.reach("call", "transfer");
  judgeAnyAnswer(context, answer);
  if (!transferred) {
    const found = [...judgeWire(answer, tried, false)].filter(({ requirement }) => requirement !== "wire.content-type");
    steps.report(
      found.map((it) => ({ ...it, requirement: "transfer.admission" })),
      step,
    );
    return;
  }
  steps.reach("transfer status", String(head.status));
  steps.report(judgeTransferHead(headers, head, artifact.handle), step);
  if (context.hasLedger) steps.report(judgeRunHeader(head), step);
  const span = spanOf(head, artifact.size);
  if (span)
    answer.body = new TransferBody(context, Object.assign(answer, { transferred }), reply, span, connection, ifBroken);
  else connection.abort();
}

/** Asks for a lease's content, and records and judges each try as far as its head. */
export function recordTransfer(
  context: Recording,
  caller: Sender,
  asking: TransferAsking,
  keep: (answer: Answer) => void,
): Promise<TransferAnswer> {
  if (!caller.target.driver.transfer) throw new Lacking("the driver does not offer transfers");
  let firstSentAt: number | undefined;
  const record = (exchange: Exchange, silence?: string): TransferAnswer => {
    firstSentAt ??= exchange.sentAt;
    const answer = Object.assign(answerOf(context, caller, asking, exchange, silence), { firstSentAt });
    keep(answer);
    if (!asking.quiet) context.steps.add(answer.step);
    if (exchange.reply) judge(context, answer, exchange.reply as Tried, asking);
    return answer;
  };
  const { mayBeBusy } = asking;
  return context.transport.exchange("a transfer", () => send(context, caller, asking), record, { mayBeBusy });
}
