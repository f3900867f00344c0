import type fc from "fast-check";
import { anyBinary, uniqueBinary } from "../../../fixtures/generators/binary.ts";
import { times } from "../../targets/loops.ts";
import type { Disruption } from "../history/operations.ts";
import { ACTIONS, type Feature, MANNERS, OPEN, READ } from "./actions.ts";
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
const FEATURES = [...Object.keys(ACTIONS), ...Object.keys(MANNERS)] as Feature[];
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
      if (!isAction(feature) && this.chance(MANNERS[feature][0]))
        Object.assign(varied, this.draw<object>(MANNERS[feature][1]));
    }
    return JSON.parse(JSON.stringify(varied));
  }

  private program(chain: Disruption[], burst: number): Program {
    const features = this.features();
    const actions = features.filter(isAction).map((it) => ACTIONS[it]);
    const all = [OPEN, READ, ...(actions.length > 3 ? [OPEN, READ] : []), ...actions];
    const some = (count: number): Step[] => times(count, () => this.step(features, all));
    const steps = [this.draw(OPEN), ...some(this.plan.steps)];
    if (features.includes("replica")) steps.splice(this.random.nextInt(0, steps.length >> 1), 0, { do: "replica" });
    if (burst > 0)
      steps.push({ do: "burst", of: BURSTS[this.bursts++ % BURSTS.length] ?? "reads", count: burst }, ...some(3));
    for (const disruption of chain) {
      const span = this.random.nextInt(0, 3);
      // Some programs do nothing between two disruptions, so that what they stored is not written again.
      steps.push({ do: disruption, span }, ...some(span + (this.chance(0.3) ? 0 : this.plan.steps >> 1)));
    }
    return JSON.parse(
      JSON.stringify({ contents: [uniqueBinary, uniqueBinary, anyBinary].map((it) => this.draw(it)), steps }),
    );
  }
}
