import type { ErrorCode } from "../../../spec/protocol.ts";
import type { Credential } from "../../core/access.ts";
import { admitToArtifact } from "../../core/admission.ts";
import type { Services } from "../../core/core.ts";
import { newRun } from "../../core/ledger.ts";
import { parseOrRefuse, Refusal } from "../../core/refusal.ts";
import { checkTime } from "../../core/retention/rules.ts";
import type { Caller } from "../../core/storage.ts";
import { readOutput } from "./read.ts";
import { type Content, MODEL_INPUTS, type ModelTool } from "./schemas.ts";
import { searchOutput } from "./search.ts";
import { Source } from "./source.ts";

export type ModelAnswer = { content: Content[]; isError: boolean; _meta: Record<string, unknown> };

const DAMAGED = "Nothing of it can be trusted. Run the tool that produced it again.";
const ADVICE: Partial<Record<ErrorCode, string>> = {
  unauthenticated: "Ask the user to sign in again.",
  scope_denied:
    "Check that output is the artifact_id of a handle that you were given. If it is, the output has been removed, or you have no access.",
  integrity_failed: DAMAGED,
  source_unavailable: DAMAGED,
};

interface Job {
  output: string;
  perform(source: Source): Promise<Content>;
}

const JOBS: Record<ModelTool, (input: unknown) => Job> = {
  read_output(given) {
    const input = parseOrRefuse(MODEL_INPUTS.read_output, given);
    return { output: input.output, perform: (source) => readOutput(source, input) };
  },
  search_output(given) {
    const input = parseOrRefuse(MODEL_INPUTS.search_output, given);
    return { output: input.output, perform: (source) => searchOutput(source, input) };
  },
};

/** In the ledger it is one `read_range`, with its own name in `tool_name`. Nothing of its input is recorded. */
export async function callModelTool(
  services: Services,
  tool: ModelTool,
  credential: Credential,
  input: unknown,
): Promise<ModelAnswer> {
  const outcome = await services.controller.enter(credential, (caller) => {
    const job = JOBS[tool](input);
    const run = { ...newRun(caller, "read_range"), tool_name: tool, artifact_id: job.output };
    return services.runner.track(run, () => admitted(services, caller, job));
  });
  const _meta = { "rangecheck/run_id": outcome.run_id };
  if ("data" in outcome) return { content: [outcome.data.content], isError: false, _meta };
  const { code, message } = outcome.error;
  return {
    content: [{ type: "text", text: `Error (${code}): ${message} ${ADVICE[code] ?? ""}`.trim() }],
    isError: true,
    _meta,
  };
}

/** It takes no lease, so the policy revision that it began under stands for one. */
async function admitted(
  { records, access, verifier }: Services,
  caller: Caller,
  { output, perform }: Job,
): Promise<{ content: Content; verified_byte_length: number }> {
  const lookup = { caller, artifact_id: output };
  const before = await records.lookUp(lookup);
  const artifact = admitToArtifact(before);
  checkTime(before);
  const recheck = async (): Promise<void> => {
    await verifier.afterPass?.(output);
    const after = await access.lookUpAgain(lookup);
    admitToArtifact(after);
    if (after.revision !== before.revision) throw new Refusal("state_mismatch", "The policy has changed. Call again.");
  };
  // A refusal can tell of the content too, such as how many lines it has.
  const content = await perform(new Source(artifact, verifier)).finally(recheck);
  return { content, verified_byte_length: artifact.byte_length };
}
