import fc from "fast-check";
import * as inputs from "../../../fixtures/generators/inputs.ts";
import { at } from "../../../fixtures/generators/ranges.ts";
import { cut, sameJson } from "../../../spec/judges/finding.ts";
import { INLINE_LIMIT_BYTES, MAX_RANGE_BYTES, MAX_TTL_SECONDS } from "../../../spec/limits.ts";
import { type ErrorCode, TOOLS, type Tool } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { Lacking } from "../../engine/check.ts";
import type { RawBody } from "../../targets/driver.ts";
import { times } from "../../targets/loops.ts";
import type { Lease } from "../case/caller.ts";
import { newId } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { expectOutcome, expectRefusal, expectSuccess } from "../case/expect.ts";
import { property, type ServerCheck } from "../check.ts";
import { fixed, namesOf, SMALL, sweeps } from "./support/shapes.ts";

const tool = fc.constantFrom(...TOOLS);

/** Gives leases on which a call of the tool would succeed: an open needs a new id each time. */
async function leasesFor(context: CaseContext, tool: Tool): Promise<() => Lease> {
  const { owner, artifact } = await context.retained(SMALL);
  const open = tool === "read_range" || tool === "close_read" ? await owner.open(artifact) : undefined;
  return () => open ?? owner.lease(artifact);
}

/** A value of the right type that is no lawful id, hash or length also names nothing, or differs from the record. */
function otherCodes(tool: Tool, field: string): ErrorCode[] {
  if (field === "artifact_sha256" || field === "byte_length") return ["state_mismatch"];
  return field === "artifact_id" || (field === "lease_id" && tool !== "open_read") ? ["scope_denied"] : [];
}

function refusesEach(
  id: string,
  requirement: RequirementId,
  spoilingsOf: (tool: Tool) => inputs.Spoiling[],
  lenient = false,
): ServerCheck {
  return property({
    id,
    covers: [requirement],
    ...sweeps(TOOLS, spoilingsOf),
    async run(context, { on, each }) {
      const tool = context.offered(on);
      // A saved case may pair a tool with what spoils another's input, which a lawful server need not refuse.
      const own = spoilingsOf(tool);
      const spoilings = each.filter((spoiling) => own.some((it) => sameJson(it, spoiling)));
      const nextLease = await leasesFor(context, tool);
      for (const spoiling of spoilings) {
        const lease = nextLease();
        const answer = await lease.call(tool, undefined, {
          change: inputs.spoil(lease.input(tool), spoiling),
          variety: `by ${cut(spoiling.field, 20) || "an empty name"}`,
        });
        const codes: ErrorCode[] = ["invalid_input", ...(lenient ? otherCodes(tool, spoiling.field) : [])];
        context.goOnAfter(requirement, () => expectRefusal(answer, codes));
      }
      expectSuccess(await nextLease().call(tool), "input.accepted");
    },
  });
}

const sendRaw = (
  lease: Lease,
  tool: Tool,
  name: string,
  bytes: string | Buffer,
  framing: RawBody["framing"] = "whole",
  connection?: AbortSignal,
) => lease.call(tool, undefined, { raw: { name, bytes: Buffer.from(bytes), framing, connection } });

const MALFORMED = namesOf(inputs.MALFORMED_BODIES);
const where = fc.constantFrom("within", "after");

export const INPUT_CHECKS = [
  refusesEach("missing-fields", "input.required", inputs.missingFields),
  refusesEach("unknown-fields", "input.unknown-field", inputs.unknownFields),
  refusesEach("wrong-types", "input.types", inputs.wrongTypes),
  refusesEach("numbers-out-of-bounds", "input.bounds", inputs.outOfBounds, true),
  refusesEach("ids-and-hashes-in-other-forms", "input.formats", inputs.wrongFormats, true),

  property({
    id: "lawful-values",
    covers: ["input.accepted"],
    given: fc.record({
      version: fc.integer({ min: 1, max: 8 }),
      ttl: fc.integer({ min: 60, max: MAX_TTL_SECONDS }),
      length: fc.integer({ min: 1, max: MAX_RANGE_BYTES }),
    }),
    examples: times(8, (index) => ({
      version: index + 1,
      ttl: index % 2 ? MAX_TTL_SECONDS : 256,
      length: index % 2 ? MAX_RANGE_BYTES : 1,
    })),
    async run(context, { version, ttl, length }) {
      const { owner, artifact } = await context.retained(SMALL);
      const id = newId();
      const lease = owner.lease(artifact, ttl, `${id.slice(0, 14)}${version}${id.slice(15)}`);
      expectSuccess(await lease.open());
      expectSuccess(await lease.read(at(0, length)));
      await owner.lease(artifact, 1).mustOpen("input.accepted");
    },
  }),

  property({
    id: "lawful-bodies",
    covers: ["input.accepted"],
    requires: ["raw HTTP"],
    given: fc.record({
      tool,
      spelling: fc.constantFrom(...namesOf(inputs.SPELLINGS)),
      length: fc.constantFrom(0, 4_096, INLINE_LIMIT_BYTES),
      where,
      framing: fc.constantFrom("whole", "pieces"),
    }),
    examples: namesOf(inputs.SPELLINGS).flatMap((spelling, index) => [
      { tool: "open_read", spelling, length: 0, where: "after", framing: "pieces" } as const,
      {
        tool: TOOLS[index] ?? "peek",
        spelling: "compact",
        length: INLINE_LIMIT_BYTES,
        where: "within",
        framing: "whole",
      } as const,
    ]),
    async run(context, { tool: wanted, spelling, length, where, framing }) {
      const tool = context.offered(wanted);
      const lease = (await leasesFor(context, tool))();
      const json = inputs.SPELLINGS[spelling](lease.input(tool));
      const body = length > 0 ? inputs.padded(json.trim(), length, where) : Buffer.from(json);
      expectSuccess(await sendRaw(lease, tool, `${spelling}, ${body.length} bytes, sent ${framing}`, body, framing));
    },
  }),

  property({
    id: "chunked-bodies",
    covers: ["input.accepted"],
    requires: ["raw HTTP"],
    ...fixed,
    async run(context) {
      const lease = (await leasesFor(context, "read_range"))();
      const json = JSON.stringify(lease.input("read_range"));
      // A server may refuse all bodies of undeclared length. One that takes them has the same limit for them.
      if ((await sendRaw(lease, "read_range", "sent chunked", json, "chunked")).outcome !== "ok") return;
      const body = inputs.padded(json, INLINE_LIMIT_BYTES, "within");
      expectSuccess(await sendRaw(lease, "read_range", `${body.length} bytes, sent chunked`, body, "chunked"));
    },
  }),

  property({
    id: "a-lawful-call-after-an-oversized-one",
    covers: ["input.accepted"],
    supplementary: true,
    requires: ["raw HTTP"],
    ...fixed,
    async run(context) {
      const lease = (await leasesFor(context, "read_range"))();
      const json = JSON.stringify(lease.input("read_range"));
      const connection = new AbortController();
      context.defer(() => connection.abort());
      const send = (name: string, body: string | Buffer) =>
        sendRaw(lease, "read_range", name, body, "whole", connection.signal);
      await send("too long", inputs.padded(json, INLINE_LIMIT_BYTES + 1, "after"));
      // A server that left the first body unread may make nothing of the second. It may not take it for a bad call.
      const second = await send("lawful, on the same connection", json);
      expectOutcome(second, ["ok", "garbage", "no answer"]);
      if (second.outcome !== "ok") throw new Lacking("the server takes no further call on that connection");
    },
  }),

  property({
    id: "malformed-bodies",
    covers: ["input.malformed"],
    alsoTests: ["wire.envelope", "target.responsive"],
    requires: ["raw HTTP"],
    ...sweeps(TOOLS, () => MALFORMED),
    async run(context, { on: wanted, each: kinds }) {
      const tool = context.offered(wanted);
      const nextLease = await leasesFor(context, tool);
      for (const kind of kinds) {
        const lease = nextLease();
        const answer = await sendRaw(
          lease,
          tool,
          kind,
          inputs.MALFORMED_BODIES[kind](JSON.stringify(lease.input(tool))),
        );
        // A decoder that replaces the broken bytes leaves an id that names nothing.
        const codes: ErrorCode[] =
          kind === "not UTF-8" && tool !== "open_read" ? ["invalid_input", "scope_denied"] : ["invalid_input"];
        context.goOnAfter("input.malformed", () => expectRefusal({ ...answer, asked: `a body (${kind})` }, codes));
      }
      expectSuccess(await nextLease().call(tool), "input.accepted");
    },
  }),

  property({
    id: "oversized-bodies",
    covers: ["input.size"],
    requires: ["raw HTTP"],
    given: fc.record({
      tool,
      over: fc.integer({ min: 1, max: 16_000 }),
      where,
      framing: fc.constantFrom("whole", "chunked"),
    }),
    examples: TOOLS.flatMap((tool) => [
      { tool, over: 1, where: "after", framing: "whole" } as const,
      { tool, over: 1, where: "within", framing: "chunked" } as const,
    ]),
    async run(context, { tool: wanted, over, where, framing }) {
      const tool = context.offered(wanted);
      const lease = (await leasesFor(context, tool))();
      const body = inputs.padded(JSON.stringify(lease.input(tool)), INLINE_LIMIT_BYTES + over, where);
      const answer = await sendRaw(lease, tool, `${body.length} bytes, sent ${framing}`, body, framing);
      expectOutcome(answer, framing === "chunked" ? ["invalid_input", "garbage", "no answer"] : ["invalid_input"]);
    },
  }),
];
