import { z } from "zod";
import { Handle } from "./calls.ts";
import { Count } from "./values.ts";

/** As the target sent it, so it need not have the shape that the spec asks for. */
const Received = z.record(z.string(), z.unknown());

export const Delivery = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("piece"),
    run_id: z.string().nullable(),
    artifact: Handle.describe("The record of what the suite generated, not the target's claim."),
    offset: Count.describe("As asked for."),
    length: Count.describe("As asked for."),
    result: Received,
  }),
  z.object({ kind: z.literal("recreated"), how: z.enum(["recreate", "restart"]) }),
]);
export type Delivery = z.infer<typeof Delivery>;

/** What one case saw. It holds no token. */
export const Trace = z.object({
  deliveries: z.array(Delivery).describe("Successful reads in the order of their answers."),
  ledgers: z
    .array(z.object({ rest: z.array(Received), stream: z.array(Received).nullable() }))
    .describe("One for each workspace whose ledger was read. `stream` is null where no stream could be had."),
});
export type Trace = z.infer<typeof Trace>;

/** The traces that a run keeps: the fixed scenario's, if it ran to its end, and one for each failed requirement. */
export interface Traces {
  scenario?: Trace;
  failures: Record<string, Trace>;
}

/** One case, to be run again by `--replay`. */
export const ReplayFile = z.object({
  schema_version: z.literal(1),
  check: z.string(),
  requirement: z.string(),
  seed: z.int(),
  given: z.unknown(),
  /** An edited case may be one that no generator makes, and would accuse a lawful target. */
  given_sha256: z.string(),
});
export type ReplayFile = z.infer<typeof ReplayFile>;

/** Where in a run's folder the replay file of a failed requirement is. */
export const replayFileName = (requirement: string): string => `replays/${requirement}.json`;

/** The fixed scenario: two pieces, a recreation, the rest in reverse, and the first piece again. */
export const SCENARIO = { check: "fixed-scenario", byteLength: 131_106, piecesKept: 2 } as const;
