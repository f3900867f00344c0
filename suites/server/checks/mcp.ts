import { randomUUID } from "node:crypto";
import { anyReading } from "../../../fixtures/generators/ranges.ts";
import { type Fields, fieldsOf, sameJson, show } from "../../../spec/judges/finding.ts";
import { outcomeOf } from "../../../spec/judges/history.ts";
import { showReply } from "../../../spec/judges/wire.ts";
import { TOOLS, type Tool } from "../../../spec/protocol.ts";
import { Lacking } from "../../engine/check.ts";
import type { ClientOutcome } from "../../targets/mcp/official-client.ts";
import type { CaseContext } from "../case/context.ts";
import { assume, expectThat } from "../case/expect.ts";
import { property } from "../check.ts";
import { inRevision } from "../history/recorder.ts";
import { fixed, READINGS, SMALL, wrongPin } from "./support/shapes.ts";

/** In an order in which each succeeds on a new lease. */
function toolsOf(context: CaseContext): Tool[] {
  const { tools = TOOLS } = context.target.driver;
  return TOOLS.filter((tool) => tools.includes(tool) && context.offered(tool) === tool);
}

/** Makes a request of the official client's a step of the case, which fails if the client throws. */
async function expectNoThrow<Value>(
  context: CaseContext,
  what: string,
  request: () => Promise<ClientOutcome<Value>>,
): Promise<Value> {
  const outcome = await context.transport.control(what, request);
  context.steps.add(`the official client: ${what}${inRevision(context.revision)}`);
  expectThat("value" in outcome, `the official client throws at ${what}`, "no error", fieldsOf(outcome).thrown);
  return outcome.value;
}

export const MCP_CHECKS = [
  property({
    id: "mcp-tools-listed",
    covers: ["mcp.tools"],
    requires: ["tools/list"],
    given: anyReading,
    examples: READINGS,
    async run(context, { binary, range }) {
      const listing = context.settings.mcp?.get(context.revision);
      context.steps.add(`list the tools${inRevision(context.revision)}`);
      expectThat(listing instanceof Map, "tools/list gives no list", "a result with tools", listing);
      const { owner, artifact } = await context.retained(binary);
      for (const tool of toolsOf(context)) {
        const listed = listing.get(tool);
        expectThat(listed !== undefined, "tools/list lacks a tool", tool, [...listing.keys()]);
        const { inputSchema } = listed.description;
        const isOfObject = fieldsOf(inputSchema).type === "object";
        expectThat(isOfObject, "a tool has no inputSchema of an object", `one for ${tool}`, inputSchema);
        const input = owner.lease(artifact).input(tool, range);
        const problem = listed.input?.(input);
        const expected = `a schema of ${tool} that accepts ${show(input)}`;
        expectThat(problem === undefined, "a tool's inputSchema rejects a lawful input", expected, problem);
      }
    },
  }),

  // The recorder judges the result around every envelope. This draws successes and refusals from each tool.
  property({
    id: "mcp-results-and-refusals",
    covers: ["mcp.output-schema", "mcp.text"],
    requires: ["tools/list"],
    given: anyReading,
    examples: READINGS,
    async run(context, { binary, range }) {
      const { owner, artifact } = await context.retained(binary);
      const lease = owner.lease(artifact);
      const stranger = await context.grant();
      for (const tool of toolsOf(context)) {
        await lease.call(tool, range, { change: wrongPin(artifact) });
        await lease.call(tool, range, { change: { schema_version: 2 } });
        await lease.by(stranger).call(tool, range);
        await lease.by(owner.withForgedToken(undefined, "no token")).call(tool, range);
        await lease.call(tool, range);
      }
      const results = context.recorder.calls.filter(({ reply }) => reply?.mcpResult);
      if (results.length === 0) throw new Lacking("make the driver's replies with mcpReply");
      const succeeded = results.filter(({ outcome }) => outcome === "ok");
      assume(succeeded.length > 0 && succeeded.length < results.length, "no success and refusal came as results");
      const listing = context.settings.mcp?.get(context.revision);
      if (listing instanceof Map && [...listing.values()].some(({ unknownDialect }) => unknownDialect))
        throw new Lacking("write each outputSchema in JSON Schema 2020-12, 2019-09, draft-07 or draft-06");
    },
  }),

  property({
    id: "mcp-official-client",
    covers: ["mcp.client"],
    requires: ["MCP endpoint"],
    ...fixed,
    async run(context) {
      const { owner, artifact } = await context.retained(SMALL);
      // These calls go past the recorder, so their runs must not be held against its history.
      context.callers.leaveOut(owner.workspace);
      const client = await context.target.driver.officialClient?.(owner.token, context.revision);
      assume(client !== undefined, "the driver has no official client");
      context.defer(() => client.close());
      const names = await expectNoThrow(context, "connecting and listing the tools", () => client.connect());
      const lease = owner.lease(artifact);
      for (const tool of toolsOf(context)) {
        expectThat(names.includes(tool), "the official client does not see a tool", tool, names);
        const call = (what: string, input: Fields) => expectNoThrow(context, what, () => client.call(tool, input));
        const input = lease.input(tool);
        const unknown = "artifact_id" in input ? { artifact_id: randomUUID() } : { lease_id: randomUUID() };
        await call(`a refused ${tool}`, { ...input, ...unknown });
        const reply = await call(tool, input);
        const pin = fieldsOf(fieldsOf(reply.body).data).artifact_sha256;
        const served = outcomeOf(reply) === "ok" && sameJson(pin, artifact.sha256);
        expectThat(served, "the official client gets no result", `that of ${tool}`, showReply(reply));
      }
    },
  }),
];
