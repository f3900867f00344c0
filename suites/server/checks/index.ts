import type { ServerCheck } from "../check.ts";
import { EXPLORER_CHECKS } from "../explorer/index.ts";
import { ACCESS_CHECKS } from "./access.ts";
import { BYSTANDER_CHECKS } from "./bystanders.ts";
import { CLOCK_STEP_CHECKS } from "./clock-step.ts";
import { CLOSE_CHECKS } from "./close.ts";
import { CRASH_CHECKS } from "./crash.ts";
import { DURABILITY_CHECKS } from "./durability.ts";
import { ERASURE_CHECKS } from "./erasure.ts";
import { EXPIRY_CHECKS } from "./expiry.ts";
import { FILE_CHECKS } from "./files.ts";
import { HANG_UP_CHECKS } from "./hang-ups.ts";
import { HISTORY_CHECKS } from "./histories.ts";
import { INPUT_CHECKS } from "./input.ts";
import { INTEGRITY_CHECKS } from "./integrity.ts";
import { INTEGRITY_RACE_CHECKS } from "./integrity-races.ts";
import { LEDGER_CHECKS } from "./ledger.ts";
import { LONG_LEDGER_CHECKS } from "./long-ledger.ts";
import { MCP_CHECKS } from "./mcp.ts";
import { OPEN_CHECKS } from "./open.ts";
import { PAGE_CHECKS } from "./pages.ts";
import { PEEK_CHECKS } from "./peek.ts";
import { POWER_CHECKS } from "./power.ts";
import { QUIET_SPELL_CHECKS } from "./quiet-spell.ts";
import { READ_CHECKS } from "./read.ts";
import { RECHECK_CHECKS } from "./recheck.ts";
import { REGION_CHECKS } from "./region.ts";
import { REPLICA_CHECKS } from "./replicas.ts";
import { RESOURCE_CHECKS } from "./resources.ts";
import { RETENTION_CHECKS } from "./retention.ts";
import { RUN_STREAM_CHECKS } from "./run-streams.ts";
import { SCOPE_CHECKS } from "./scope.ts";
import { STORAGE_CHECKS } from "./storage.ts";
import { STREAM_ACCESS_CHECKS } from "./stream-access.ts";
import { STREAM_CHECKS } from "./streams.ts";
import { TRANSFER_CHECKS } from "./transfer.ts";
import { TRANSFER_COST_CHECKS } from "./transfer-cost.ts";
import { TRANSFER_RACE_CHECKS } from "./transfer-races.ts";
import { WIRE_CHECKS } from "./wire.ts";

/** The basics come first, so that a run with --bail names the plainest failure. */
export const SERVER_CHECKS: ServerCheck[] = [
  ...READ_CHECKS,
  ...WIRE_CHECKS,
  ...MCP_CHECKS,
  ...OPEN_CHECKS,
  ...CLOSE_CHECKS,
  ...EXPIRY_CHECKS,
  ...QUIET_SPELL_CHECKS,
  ...INPUT_CHECKS,
  ...ACCESS_CHECKS,
  ...SCOPE_CHECKS,
  ...INTEGRITY_CHECKS,
  ...FILE_CHECKS,
  ...RECHECK_CHECKS,
  ...DURABILITY_CHECKS,
  ...INTEGRITY_RACE_CHECKS,
  ...BYSTANDER_CHECKS,
  ...PEEK_CHECKS,
  ...LEDGER_CHECKS,
  ...HANG_UP_CHECKS,
  ...PAGE_CHECKS,
  ...STREAM_CHECKS,
  ...RUN_STREAM_CHECKS,
  ...STREAM_ACCESS_CHECKS,
  ...LONG_LEDGER_CHECKS,
  ...TRANSFER_CHECKS,
  ...TRANSFER_RACE_CHECKS,
  ...RETENTION_CHECKS,
  ...ERASURE_CHECKS,
  ...CRASH_CHECKS,
  ...STORAGE_CHECKS,
  ...POWER_CHECKS,
  ...CLOCK_STEP_CHECKS,
  ...REGION_CHECKS,
  ...REPLICA_CHECKS,
  ...RESOURCE_CHECKS,
  ...TRANSFER_COST_CHECKS,
  ...HISTORY_CHECKS,
  ...EXPLORER_CHECKS,
];
