import { withoutEchoes } from "../../spec/judges/causes.ts";
import { type Finding, keyOf, kindOf } from "../../spec/judges/finding.ts";
import type { RequirementId } from "../../spec/requirements.ts";
import type { ReportedFinding } from "../../spec/schemas/report.ts";
import { type FailedCase, isBetter } from "./counterexample.ts";

/** All that a run has seen of one kind of violation. */
interface Seen {
  best: FailedCase;
  secondary: boolean;
  diagnoses: Set<string>;
  broader: Set<string>;
  narrower: RequirementId[];
}

const isSecondary = ({ finding, check }: FailedCase): boolean => finding.byModel === true || check.exploratory === true;
const some = <Item>(items: Iterable<Item>): Item[] | undefined => ([...items].length > 0 ? [...items] : undefined);

/** Keeps the best counterexample of each kind of finding, and what tells their causes. */
export class Findings {
  private readonly seen = new Map<string, Seen>();
  /** For each requirement, those that failed in every case in which it did. */
  private readonly companions = new Map<string, string[]>();

  constructor(private readonly isWaived: (finding: Finding) => boolean) {}

  add(failed: FailedCase): void {
    const { finding, attempt } = failed;
    const { requirement, diagnosis, circumstances = [] } = finding;
    const secondary = isSecondary(failed);
    const known = this.seen.get(keyOf(finding)) ?? {
      best: failed,
      secondary,
      diagnoses: new Set(),
      broader: new Set(),
      narrower: circumstances,
    };
    if (known.secondary === secondary ? isBetter(failed, known.best) : known.secondary) known.best = failed;
    known.secondary &&= secondary;
    known.narrower = known.narrower.filter((it) => it !== requirement && circumstances.includes(it));
    if (diagnosis) known.diagnoses.add(`${diagnosis.requirement} ${diagnosis.kind}`);
    for (const plainer of [diagnosis?.requirement, diagnosis?.applies])
      if (plainer && plainer !== requirement) known.broader.add(plainer);
    this.seen.set(keyOf(finding), known);
    if (secondary) return;
    const beside = attempt.findings.map((it) => it.requirement);
    this.companions.set(
      requirement,
      (this.companions.get(requirement) ?? beside).filter((it) => beside.includes(it as RequirementId)),
    );
  }

  /** Where only the model met a fault, the circumstance that its smallest case cannot do without is to blame. */
  refine(shrunk: FailedCase): void {
    this.add(shrunk);
    const known = this.seen.get(keyOf(shrunk.finding));
    const [requirement] = known?.secondary ? known.narrower : [];
    if (requirement) this.add(narrowedTo(requirement, shrunk));
  }

  reported(): ReportedFinding[] {
    const all = [...this.seen].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, seen]) => this.reportOf(seen));
    return withoutEchoes(all);
  }

  /** One for each failed requirement: of what fails the run, and the shortest of that. */
  counterexamples(): Map<RequirementId, FailedCase> {
    const chosen = new Map<RequirementId, FailedCase>();
    const rank = (failed: FailedCase): number =>
      2 * Number(this.isWaived(failed.finding)) + Number(isSecondary(failed));
    for (const { requirement, kind } of this.reported()) {
      const { best } = this.seen.get(`${requirement} ${kind}`) as Seen;
      const known = chosen.get(best.finding.requirement);
      if (!known || (rank(best) === rank(known) ? isBetter(best, known) : rank(best) < rank(known)))
        chosen.set(best.finding.requirement, best);
    }
    return chosen;
  }

  private reportOf({ best: { finding }, secondary, diagnoses, broader, narrower }: Seen): ReportedFinding {
    const { requirement, message } = finding;
    // Two requirements that never fail apart have one cause.
    const inseparable = (this.companions.get(requirement) ?? []).filter(
      (it) => it !== requirement && this.companions.get(it)?.includes(requirement),
    );
    return {
      requirement,
      kind: kindOf(finding),
      message,
      secondary: secondary || undefined,
      diagnoses: some(diagnoses),
      broader: some(new Set([...broader, ...inseparable])),
      narrower: some(narrower),
    };
  }
}

/** The same case, as one of a narrower requirement. */
export function narrowedTo(requirement: RequirementId, failed: FailedCase): FailedCase {
  const { finding, attempt } = failed;
  const narrowed = { ...finding, requirement, circumstances: [], diagnosis: undefined };
  return { ...failed, finding: narrowed, attempt: { ...attempt, explain: () => attempt.explain(finding) } };
}
