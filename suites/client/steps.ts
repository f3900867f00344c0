import type { Call } from "../../fixtures/msw/index.ts";
import { cut, fieldsOf, show } from "../../spec/judges/finding.ts";
import type { Step } from "../engine/step-log.ts";
import { isFaulty } from "./run.ts";

function outcomeOf(call: Call): string {
  const { answer, fault, lead } = call;
  if (lead && isFaulty(call)) return `${lead.length} bytes, and then ${fault}`;
  if (!answer) return "no answer";
  const code = fieldsOf(fieldsOf(answer.body).error).code;
  if (isFaulty(call)) return code && code !== fault ? `${code} (${fault})` : String(fault);
  return String(code ?? (answer.status === 200 ? "ok" : `status ${answer.status}`));
}

function responseOf({ answer, lead }: Call): string {
  if (lead && !answer?.gives) return `${lead.length} bytes of its body, and then ${answer ? "cut off" : "nothing"}`;
  if (!answer || answer.broken === "before") return "no answer";
  if (answer.body instanceof Uint8Array)
    return `${answer.status} ${answer.headers?.["content-range"] ?? "for the whole"}, with ${answer.body.length} bytes`;
  return `${answer.status} ${show(answer.body)}${answer.broken ? ", cut off halfway" : ""}`;
}

export const showCall = ({ tool, range }: Call): string =>
  range ? `${tool} ${range.length} bytes at ${range.offset}` : cut(tool, 80);

export const stepOf = (call: Call): Step => ({
  text: () => `client: ${showCall(call)} → ${outcomeOf(call)}`,
  exchange: () => ({ request: `${cut(call.tool, 80)} ${cut(call.text, 400)}`, response: responseOf(call) }),
});
