import { Argument, program } from "commander";
import { plain } from "../../../reports/text.ts";
import { numberFrom } from "../../cli/options.ts";
import { exitOnSignals } from "../../targets/cleanup.ts";
import { builtCheckout } from "./beside.ts";
import { type Comparison, GOALS, standing } from "./goals.ts";
import { TargetFault } from "./sample.ts";
import { machine, rounded, row } from "./table.ts";

type Name = keyof typeof GOALS;
const NAMES = Object.keys(GOALS) as Name[];
const WIDTHS = [-45, 11, 10, 8, -8];

program
  .name("npm run bench --")
  .description("Measures the suite and the reference against their goals. Exits 1 if a must is missed.")
  .addArgument(new Argument("[rows...]", "what to measure (default: all but soak)").choices(NAMES))
  .option("--beside <dir>", "a built checkout of an earlier commit, for the rows earlier and slow", builtCheckout)
  .option(
    "--rounds <n>",
    "the runs of each side in those rows, and in transfer, linear and put",
    numberFrom(1, 99, "whole number"),
    3,
  )
  .parse();
exitOnSignals();

console.log(`${machine()}\n\n${row(WIDTHS, ["what", "figure", "must reach", "aim for"])}`);
for (const name of program.args.length > 0 ? (program.args as Name[]) : NAMES.filter((it) => it !== "soak")) {
  try {
    for (const goal of await GOALS[name](program.opts<Comparison>())) {
      const { what, value, unit, must, aim, detail } = goal;
      const figure = value === undefined ? "–" : `${rounded(value)} ${unit}`;
      console.log(row(WIDTHS, [what, figure, rounded(must), rounded(aim), standing(goal), detail]));
      if (standing(goal) === "MISSED") process.exitCode = 1;
    }
  } catch (error) {
    if (!(error instanceof TargetFault)) throw error;
    console.log(plain(`${name} could not be measured: ${error.message}`));
    process.exitCode = 1;
  }
}
