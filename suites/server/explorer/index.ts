import fc from "fast-check";
import type { RequirementId } from "../../../spec/requirements.ts";
import { type Cost, property, type ServerCheck } from "../check.ts";
import { explore } from "./explore.ts";
import { Generator, type Plan } from "./generate.ts";
import type { Exploration } from "./program.ts";
import { smallerThan } from "./shrink.ts";

/** Each case that it gives is steered by those that it gave before. */
class Explorations extends fc.Arbitrary<Exploration> {
  private generator?: Generator;

  constructor(private readonly plan: Plan) {
    super();
  }

  generate(random: fc.Random): fc.Value<Exploration> {
    this.generator ??= new Generator(this.plan, random.clone());
    return new fc.Value(this.generator.next(), undefined);
  }

  canShrinkWithoutContext(value: unknown): value is Exploration {
    return Array.isArray(value);
  }

  shrink(value: Exploration): fc.Stream<fc.Value<Exploration>> {
    return fc
      .stream(smallerThan(value)[Symbol.iterator]() as IterableIterator<Exploration>)
      .map((it) => new fc.Value(it, undefined));
  }
}

function explorer(
  id: string,
  cases: number,
  cost: Cost[],
  plan: Plan,
  about: RequirementId = "read.result",
): ServerCheck {
  return property({
    id,
    covers: [about],
    supplementary: true,
    exploratory: true,
    cost,
    given: new Explorations(plan),
    series: () => new Explorations(plan),
    cases,
    run: explore,
  });
}

export const EXPLORER_CHECKS = [
  explorer("explore-calls", 100, ["stream"], { programs: 1, steps: 24, never: ["expiry", "times", "replica"] }),
  explorer("explore-expiry", 2, ["time"], { programs: 8, steps: 12, always: ["expiry"], never: ["times", "replica"] }),
  explorer(
    "explore-retention",
    2,
    ["time"],
    { programs: 6, steps: 16, always: ["times", "deletion"], never: ["replica", "bursts", "damage"] },
    "retention.others",
  ),
  explorer("explore-disruptions", 2, ["process"], {
    programs: 12,
    steps: 10,
    never: ["times"],
    chains: [
      ["restart", "recreate", "restart"],
      ["crash", "restart", "crash"],
      ["crash", "crash", "recreate"],
      ["restart", "crash", "restart"],
    ],
    // A low effort buys only the first case, which is the cheap one.
    bursts: [0, 1_100, 0, 280, 0, 4_200, 0, 70],
  }),
];
