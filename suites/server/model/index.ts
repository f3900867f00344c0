import fc from "fast-check";
import { property, type ServerCheck } from "../check.ts";
import { Model } from "./model.ts";
import { RECREATE, STEPS, type Step } from "./steps.ts";

type Command = fc.AsyncCommand<Model, null>;

const commandOf = (step: Step): Command => ({
  check: (model) => model.allows(step),
  run: (model) => model.take(step),
  toString: () => JSON.stringify(step),
});

const histories = (
  id: string,
  steps: fc.Arbitrary<Step>[],
  maxCommands: number,
  cost: ServerCheck["cost"],
): ServerCheck =>
  property<Iterable<Command>>({
    id,
    covers: [
      "read.result",
      "open.retry",
      "open.reuse",
      "open.no-revival",
      "close.ends-lease",
      "access.withdrawn",
      "access.policy",
      "scope.lease",
      "scope.taken-id",
    ],
    supplementary: true,
    cost,
    given: fc.noBias(
      fc.commands(
        steps.map((step) => step.map(commandOf)),
        { maxCommands, size: "max", disableReplayLog: true },
      ),
    ),
    stored: {
      save: (commands) => [...commands].map((command) => JSON.parse(String(command))),
      load: (saved) => (saved as Step[]).map(commandOf),
    },
    async run(context, commands) {
      const model = new Model(context);
      await fc.asyncModelRun(() => ({ model, real: null }), commands);
      await model.expectStreamsComplete();
    },
  });

export const MODEL_CHECKS = [
  histories("generated-histories", STEPS, 60, ["stream"]),
  histories("generated-histories-with-recreation", [...STEPS, RECREATE, RECREATE], 25, ["recreate"]),
];
