import type { Profile } from "../../../spec/requirements.ts";
import type { Observations } from "../../../spec/schemas/report.ts";
import type { MarkedFiles } from "../../targets/marked-files.ts";
import type { Target } from "../../targets/target.ts";
import type { Timeouts } from "../../targets/timeouts.ts";
import type { McpOffer } from "../history/judge-mcp.ts";
import type { LeakFinder } from "../history/leaks.ts";
import type { Retries } from "./retrying-transport.ts";

/** What first contact found of the target's hooks. */
export interface HookTrust {
  /** Why the declared `hold` is not used. */
  holdFault?: string;
  /** Why a pass that rests on the hook is on trust. */
  holdUnseen?: string;
  tamperUnseen?: string;
  /** The hold has been seen to hold a transfer, and in the right place. */
  holdsTransfers?: boolean;
}

/** What all cases of a run share. */
export interface RunSettings {
  profiles: Profile[];
  capabilities: string[];
  effort: number;
  timeouts: Timeouts;
  maxArtifactBytes: number;
  resources: Observations["resources"];
  /** False once the ledger has been found not to answer at all. */
  ledgerAnswers: boolean;
  /** Knows the tokens of every case, any of which the target's log may show. */
  leaks: LeakFinder;
  markedFiles: MarkedFiles;
  mcp?: McpOffer;
  retries: Retries;
  /** For cases whose leases must outlast a restart. */
  slowestRestartMs: number;
  hooks: HookTrust;
  isNewRunId(runId: string, of: Target): boolean;
}
