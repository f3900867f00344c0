import { type Check, propertyFor } from "../engine/check.ts";
import type { CaseContext } from "./case/context.ts";
import type { EnvironmentCondition } from "./profiles.ts";

/** What makes a check's cases costly, which decides when and where they run. */
export type Cost =
  /** It mostly waits for a lease's end or the like, so its cases run all at once. */
  | "time"
  /** It stops, watches or may wedge the process, so it has one to itself. */
  | "process"
  /** It starts a process in a way of its own: a copy, or where the target allows none, the one in its place. */
  | "own start"
  /** It calls `context.recreate`, which is a restart for a target without that capability. */
  | "recreate"
  /** It calls `midPass`, which without `hold` needs a quiet machine. */
  | "mid-pass"
  /** The same for a transfer's pass. */
  | "mid-transfer"
  /** It waits for streams, which may lag by seconds, so its cases do not take the place of others. */
  | "stream"
  /** It runs when no other case does. */
  | "quiet"
  /** A case costs as much as a hundred others, so it lets those go first. */
  | "much work";

/**
 * Where one of these is not met, the check is not applicable. What it needs of the driver it simply uses, and is
 * untested where that is lacking.
 */
export type Condition =
  | EnvironmentCondition
  | "no ledger"
  | "hold"
  | "path"
  | "raw HTTP"
  | "status"
  | "replicas"
  | "ledger"
  | "restart"
  | "large artifacts"
  | "tools/list"
  | "MCP endpoint";

export interface Placement {
  requires?: Condition[];
  cost?: Cost[];
}

export type ServerCheck = Check<CaseContext> & Placement;

/** The examples reach each class of input, and the explorer's programs find more than further cases of one check do. */
const GENERATED_CASES = 3;

export const property = propertyFor<CaseContext, Placement>({ cases: GENERATED_CASES });
