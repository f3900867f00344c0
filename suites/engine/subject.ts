import type { Finding } from "../../spec/judges/finding.ts";
import type { Profile, RequirementId } from "../../spec/requirements.ts";
import type { ReplayFile, Trace } from "../../spec/schemas/evidence.ts";
import type { Counterexample, Observations } from "../../spec/schemas/report.ts";
import type { Check } from "./check.ts";
import type { Narration } from "./narration.ts";
import type { StepLog } from "./step-log.ts";

/** One execution of one case. */
export interface Attempt {
  /** All that it found, `stoppedBy` included. */
  findings: Finding[];
  /** The violation that kept it from its end. */
  stoppedBy?: Finding;
  /** Why it did not reach its situation. */
  inconclusive?: string;
  /** The subject does not offer what the case needs, so no other try would do better. */
  lacking?: boolean;
  /** Another case may be the cause of what it found, so any other counterexample is a better one. */
  tentative?: boolean;
  /** It is the failure of first contact, standing in for a case that was never run. */
  firstContact?: boolean;
  /** It waited out a limit, and so would each further case of its check, and each try at shrinking. */
  costly?: boolean;
  /** The classes of input that it reached. */
  reached: [dimension: string, name: string][];
  /** The requirements whose situation its history shows, and each set of situations in which a call was judged. */
  tested?: RequirementId[];
  situations?: string[];
  trusted?: StepLog["trusted"];
  confirmed?: StepLog["confirmed"];
  explain(finding: Finding): Narration & Pick<Counterexample, "log">;
  trace(): Promise<Trace>;
}

export interface Pace {
  /** Caps the cases, at effort 1, of a check that is slow on this subject. */
  most?: number;
  /** How many of its cases may be under way together. The default is one. */
  atOnce?: number;
}

/** The implementation under test, as the engine sees it: a server, a client or a reader. */
export interface Subject<SubjectCheck extends Check = Check> {
  readonly checks: SubjectCheck[];
  readonly profiles: Profile[];
  /** Why a check's own condition does not hold here, if it does not. */
  inapplicable(check: SubjectCheck): string | undefined;
  /** Why the way in which it was attached leaves a check out, if it does. The verdict is then at best `accepted`. */
  leftOut?(check: SubjectCheck): string | undefined;
  pace(check: SubjectCheck): Pace;
  /** Runs one case when there is room for it, more than once if that proved nothing. The last attempt decides whether it was reached. */
  execute(check: SubjectCheck, given: unknown, signal: AbortSignal): Promise<Attempt[]>;
  observations(): Pick<Observations, "target" | "uncredited" | "resources" | "retries">;
  close(): Promise<void>;
}

/** What a suite is told as it opens its subject. */
export interface OpenOptions {
  seed: number;
  effort: number;
  timeScale: number;
  jobs?: number;
  /** The one case that the run will try, in place of generated ones. */
  replay?: ReplayFile;
  /** Further variables for a command that the suite launches. They make it write its code coverage. */
  environment?: Record<string, string>;
}
