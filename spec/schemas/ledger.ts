import { z } from "zod";
import { DEFAULT_PAGE_LIMIT, MAX_PAGE_LIMIT } from "../limits.ts";
import { ERROR_CODES, RUN_TOOLS } from "../protocol.ts";
import { Count, Id } from "./values.ts";

// Wider than z.iso.datetime: RFC 3339 also allows lower case, a space and a leap second.
const RFC_3339 =
  /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])[Tt ]([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([Zz]|[+-]\d\d:\d\d)$/;

const Measured = z.object({ value: z.number().min(0), provenance: z.literal("measured") });
const Unavailable = z.object({ value: z.null(), provenance: z.literal("unavailable") });
export const Metric = z.discriminatedUnion("provenance", [Measured, Unavailable]);
export type Metric = z.infer<typeof Metric>;

const metrics = z.object({ elapsed_wall_ms: Metric }).catchall(Metric);

const common = {
  cursor: z.int().min(1),
  event_id: Id,
  run_id: Id,
  parent_run_id: Id.nullable(),
  tool: z.enum(RUN_TOOLS),
  principal: Id,
  recorded_at: z.string().regex(RFC_3339, "expected an RFC 3339 time"),
};

export const LedgerEvent = z.discriminatedUnion("stage", [
  z.object({ ...common, stage: z.literal("started") }),
  z.object({ ...common, stage: z.literal("updated"), progress: z.object({ completed: Count, total: Count }) }),
  z.object({ ...common, stage: z.literal("completed"), metrics }),
  z.object({
    ...common,
    stage: z.literal("failed"),
    metrics,
    error: z.object({ code: z.enum([...ERROR_CODES, "interrupted"]) }),
  }),
]);
export type LedgerEvent = z.infer<typeof LedgerEvent>;

export const PageQuery = z.object({
  after: Count.default(0),
  limit: z.int().min(1).max(MAX_PAGE_LIMIT).default(DEFAULT_PAGE_LIMIT),
});
export type PageQuery = z.infer<typeof PageQuery>;

export const Page = z.object({ items: z.array(LedgerEvent), has_more: z.boolean(), next_cursor: Count });
export type Page = z.infer<typeof Page>;

export const AuthenticateFrame = z.object({
  type: z.literal("authenticate"),
  token: z.string(),
  after: Count.default(0),
});

export const ServerFrame = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("event"), cursor: common.cursor, event: LedgerEvent }),
]);
