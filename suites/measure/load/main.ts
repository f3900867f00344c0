import { Option, program } from "commander";
import { plain } from "../../../reports/text.ts";
import { attachmentOf } from "../../cli/attachment.ts";
import { numberFrom } from "../../cli/options.ts";
import { exitOnSignals } from "../../targets/cleanup.ts";
import { referenceCommand } from "../../targets/reference-command.ts";
import { Target } from "../../targets/target.ts";
import { TargetFault } from "../bench/sample.ts";
import { Cluster } from "./cluster.ts";
import { searchDirectory } from "./contents.ts";
import { overload } from "./overload.ts";
import { retention } from "./retention.ts";
import { scale } from "./scale.ts";
import { type Load, steady } from "./steady.ts";

async function retentionOnFiles(target: Target, load: { retentionSeconds: number }): Promise<string[]> {
  const replica = await target.replica();
  const cluster = new Cluster([target, replica]);
  return retention(cluster, searchDirectory(target.stateDirectory), load.retentionSeconds).finally(() =>
    replica.close(),
  );
}

const PARTS = { steady, overload, scale, retention: retentionOnFiles };
type Part = keyof typeof PARTS;

const FULL_SECONDS = 300;
const FULL_EVENTS = 1_000_000;

program
  .name("npm run load --")
  .description("Puts the reference under load, and exits 1 on a breach.")
  .argument("[command...]", "a changed reference to load in its place, after --")
  .option("--seconds <n>", "how long the steady load lasts", numberFrom(1, 1_800), FULL_SECONDS)
  .option("--retention-seconds <n>", "how long the retention part lasts", numberFrom(1, 1_800), FULL_SECONDS)
  .option("--callers <n>", "callers at once", numberFrom(1, 4_000, "whole number"), 500)
  .option("--streams <n>", "streams, of which every fifth stalls", numberFrom(1, 1_000, "whole number"), 100)
  .option(
    "--events <n>",
    "the long ledger's length (default: a million, or less in step with --seconds)",
    numberFrom(1_000, 10 * FULL_EVENTS, "whole number"),
  )
  .addOption(new Option("--only <part>", "run one part").choices(Object.keys(PARTS)))
  .parse();
exitOnSignals();

const { only, ...load } = program.opts<Load & { only?: Part; events?: number; retentionSeconds: number }>();
const events = load.events ?? Math.ceil(FULL_EVENTS * Math.min(load.seconds / FULL_SECONDS, 1));
const attachment = attachmentOf({ command: program.args.length > 0 ? program.args : referenceCommand("target") });

let breaches = 0;
for (const part of only ? [only] : (Object.keys(PARTS) as Part[])) {
  const target = await Target.start(attachment, 1);
  try {
    for (const line of await PARTS[part](target, { ...load, events })) console.log(`ok      ${part}: ${line}`);
  } catch (error) {
    if (!(error instanceof TargetFault)) throw error;
    console.log(plain(`BREACH  ${part}: ${error.message}\n${target.process?.log() ?? ""}`.trimEnd()));
    breaches += 1;
  } finally {
    await target.close();
  }
}
// Calls that a breach cut short would otherwise be waited for.
process.stdout.write("", () => process.exit(breaches > 0 ? 1 : 0));
