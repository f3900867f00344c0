import type { Arbitrary } from "fast-check";
import type { Finding } from "../../spec/judges/finding.ts";
import type { RequirementId } from "../../spec/requirements.ts";

/** A property of an implementation. It is a plain value, which the command and the vitest binding both run. */
export interface Check<Context = never, Given = unknown> {
  id: string;
  /** The requirements that it tests. A violation that names none is one of the first. */
  covers: [RequirementId, ...RequirementId[]];
  /** Requirements that it tests in passing: `--only` on one of them runs it, but their status does not rest on it. */
  alsoTests?: RequirementId[];
  /** It can fail what it covers, but where it cannot run, that is not left untested. */
  supplementary?: boolean;
  /** The state of the environment that it brings about, such as "a loss of power". Reports say where it could not. */
  tries?: string;
  /** It looks for any fault at all. What it finds is left out where another check reports the same. */
  exploratory?: boolean;
  given: Arbitrary<Given>;
  /** For cases that depend on those before them: a new source of them. `given` then only shrinks. */
  series?(): Arbitrary<Given>;
  /** Run before the generated cases, so that no class of input is missed by chance. */
  examples?: Given[];
  /** Generated cases at effort 1. The default is 25. */
  cases?: number;
  /** To and from a replay file, for a `given` that is not plain JSON. */
  stored?: { save(given: Given): unknown; load(saved: unknown): Given };
  run(context: Context, given: Given): Promise<void>;
}

/** Gives a suite its way to write a check. The type of a case comes from its generator alone, and the examples are held to that. */
export const propertyFor =
  <Context, Further = unknown>(defaults: Pick<Check, "cases"> = {}) =>
  <Given>(
    check: Omit<Check<Context, NoInfer<Given>>, "given"> & Further & { given: Arbitrary<Given> },
  ): Check<Context> & Further =>
    ({ ...defaults, ...check }) as Check<Context> & Further;

export type Breach = Omit<Finding, "requirement"> & { requirement?: RequirementId };

/** Stops a case: the implementation broke a requirement. */
export class Violation extends Error {
  constructor(readonly breach: Breach) {
    super(breach.message);
  }
}

/** A violation that is a matter of time, so a busy machine could be its cause. It counts once it is seen again. */
export class Late extends Violation {}

/** The subject waited out a limit, as each further case of the check would. */
export class Overdue extends Late {}

/** Stops a case that did not reach its situation, and so proves nothing. It may be tried again. */
export class Inconclusive extends Error {}

/** Stops a case that needs what the implementation does not offer. The message says what would make it testable. */
export class Lacking extends Inconclusive {}
