import fc from "fast-check";
import { anyBinary, MIB, marked, sizeFrom, unique, uniqueBinary } from "../../../fixtures/generators/binary.ts";
import { times } from "../../targets/loops.ts";
import type { Disruption } from "../history/operations.ts";
import { ACTIONS, DIFFERENCE, type Feature, MANNERS, OPEN, READ } from "./actions.ts";
import { BURSTS, type Exploration, type Program, type Step } from "./program.ts";

/** What the cases of one check are made of. */
export interface Plan {
  programs: number;
  /** Steps before, between and after the disruptions. */
  steps: number;
  always?: Feature[];
  never?: Feature[];
  /** For each case in turn, the disruptions that its programs share. */
  chains?: Disruption[][];
  /** For each case in turn, how long the bursts of its programs are. */
  bursts?: number[];
}

const CANDIDATES = 6;
const SHORT_BURST = 70;
const CONTENTS = [
  fc.oneof(
    { weight: 15, arbitrary: uniqueBinary },
    { weight: 1, arbitrary: fc.constantFrom(unique(MIB), unique(2 * MIB + 1)) },
  ),
  uniqueBinary,
  fc.oneof(anyBinary, fc.constant({ size: 0 })),
  uniqueBinary,
];
/** For programs that see their artifacts' bytes go. */
const MARKED_CONTENTS = times(CONTENTS.length, () => sizeFrom(64).map(marked));
/** What is done to old state after a burst, which may have pushed it out of a cache, or made it trusted. */
const CHANGES = [ACTIONS.close, ACTIONS.close, ACTIONS.withdraw, ACTIONS.policy, ACTIONS.damage, ACTIONS.damage];
const CLOSES = times<Step>(3, (lease) => ({ do: "close", lease }));
const FEATURES = [...Object.keys(ACTIONS), ...Object.keys(MANNERS), "twins", "bursts"] as Feature[];
const isManner = (feature: Feature): feature is keyof typeof MANNERS => feature in MANNERS;
const isAction = (feature: Feature): feature is keyof typeof ACTIONS => feature in ACTIONS;

/** Makes the cases of one check, each in the light of those before it. */
export class Generator {
  /** How many programs have combined each pair of features. */
  private readonly combined = new Map<string, number>();
  private cases = 0;
  private bursts: number;

  constructor(
    private readonly plan: Plan,
    private readonly random: fc.Random,
  ) {
    this.bursts = random.nextInt(0, BURSTS.length - 1);
  }

  next(): Exploration {
    const { programs, chains = [[]], bursts = [0] } = this.plan;
    const turn = this.cases++;
    const [chain = [], burst = 0] = [chains[turn % chains.length], bursts[turn % bursts.length]];
    // One cache or table may serve all workspaces, so a case has one burst of each kind, and no more.
    return times(programs, (index) => this.program(chain, index < BURSTS.length ? burst : 0));
  }

  private draw<Value>(arbitrary: fc.Arbitrary<Value>): Value {
    return arbitrary.generate(this.random, undefined).value;
  }

  private chance(share: number): boolean {
    return this.random.nextDouble() < share;
  }

  /** A program that uses few features goes deep with them. Of some random subsets, this takes the one with the rarest pairs. */
  private features(): Feature[] {
    const { always = [], never = [] } = this.plan;
    const pairsOf = (subset: Feature[]): string[] =>
      subset.flatMap((a, index) => subset.slice(index + 1).map((b) => `${a}/${b}`));
    const novelty = (subset: Feature[]): number => {
      const pairs = pairsOf(subset);
      return pairs.reduce((sum, pair) => sum + 2 ** -(this.combined.get(pair) ?? 0), 0) / (pairs.length + 3);
    };
    const share = 0.25 + 0.35 * this.random.nextDouble();
    const candidates = times(CANDIDATES, () =>
      FEATURES.filter((it) => always.includes(it) || (!never.includes(it) && this.chance(share))),
    );
    const best = candidates.reduce((a, b) => (novelty(b) > novelty(a) ? b : a));
    for (const pair of pairsOf(best)) this.combined.set(pair, (this.combined.get(pair) ?? 0) + 1);
    return best;
  }

  private step(features: Feature[], from: fc.Arbitrary<Step>[]): Step {
    const step = this.draw(from[this.random.nextInt(0, from.length - 1)] ?? READ);
    // Most steps stay with the newest lease, so that several things befall one.
    const varied = { ...(this.chance(0.4) && { lease: this.random.nextInt(1, 3) }), ...step };
    for (const feature of features) {
      if (isManner(feature) && this.chance(MANNERS[feature][0]))
        Object.assign(varied, this.draw<object>(MANNERS[feature][1]));
    }
    return varied;
  }

  private steps(count: number, features: Feature[]): Step[] {
    const actions = features.filter(isAction).map((it) => ACTIONS[it]);
    const all = [OPEN, READ, ...(actions.length > 3 ? [OPEN, READ] : []), ...actions];
    const steps: Step[] = [];
    while (steps.length < count) {
      const step = this.step(features, all);
      const twins =
        features.includes("twins") && step.do !== "hold" && this.chance(0.4) ? this.random.nextInt(1, 3) : 0;
      const first =
        twins > 0 ? { ...step, together: this.chance(0.7), ...(step.do === "open" && { id: step.id ?? 0 }) } : step;
      // What matters most during a held pass is a change that concerns it.
      const change =
        step.do === "hold" && this.chance(0.6) ? [{ ...this.draw(fc.oneof(...CHANGES)), lease: step.lease }] : [];
      steps.push(first, ...change, ...times(twins, () => ({ ...first, ...this.draw(DIFFERENCE) })));
    }
    return steps;
  }

  private burst(count: number): Step[] {
    const of = BURSTS[this.bursts++ % BURSTS.length] ?? "reads";
    const readers: Step[] = [
      { do: "subscribe" },
      { do: "page", run: -1 },
      { do: "page" },
      { do: "page", limit: 200 },
      { do: "page", from: 201, limit: 200 },
    ];
    const change = this.chance(0.7) ? [this.step([], CHANGES)] : [];
    return [{ do: "subscribe" }, { do: "burst", of, count }, ...readers, ...change, ...times(3, () => this.draw(READ))];
  }

  private program(chain: Disruption[], burst: number): Program {
    const features = this.features();
    const steps: Step[] = [
      { ...this.draw(OPEN), mirrored: features.includes("mirrors") || undefined },
      ...this.steps(this.plan.steps, features),
    ];
    if (features.includes("replica")) steps.splice(this.random.nextInt(0, steps.length >> 1), 0, { do: "replica" });
    if (burst > 0) steps.push(this.draw(OPEN), ...this.burst(burst));
    else if (features.includes("bursts") && this.chance(0.5)) steps.splice(1, 0, ...this.burst(SHORT_BURST));
    for (const disruption of chain) {
      const span = this.steps(this.random.nextInt(0, 3), features);
      const holding = this.draw(fc.constantFrom(undefined, undefined, "read", "peek"));
      // Some programs do nothing between two disruptions, so that what they stored is not written again.
      const after = this.chance(0.3) ? [] : this.steps(this.plan.steps >> 1, features);
      steps.push({ do: disruption, span: span.length, holding }, ...span, ...after);
    }
    if (features.includes("expiry"))
      steps.push({ do: "expire", last: this.draw(fc.constantFrom("read", "retry", "peek")) });
    const isOfRetention = this.plan.always?.includes("times");
    if (isOfRetention)
      steps.push({ do: "outlast" }, ...this.steps(4, features), ...CLOSES, { do: "outlast", collection: true });
    const contents = (isOfRetention ? MARKED_CONTENTS : CONTENTS).map((it) => this.draw(it));
    return JSON.parse(JSON.stringify({ contents, steps }));
  }
}
