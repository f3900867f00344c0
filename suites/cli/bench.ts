import { accessSync, constants, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { number, oneLine, plain } from "../../reports/text.ts";
import { UsageError } from "../../reports/usage-error.ts";
import { VERSION } from "../../spec/installation.ts";
import { answerTo, TargetFault } from "../measure/bench/sample.ts";
import { type Figure, survey } from "../measure/bench/survey.ts";
import { machine, rounded, row } from "../measure/bench/table.ts";
import { Target } from "../targets/target.ts";
import { attachmentOf, configOf } from "./attachment.ts";
import type { BenchOptions } from "./bench-options.ts";

const WIDTHS = [-14, 13, 9, 9, 12, 9];
const HEADINGS = ["measure", "bytes", "in flight", "ms", "bare pass ms", "ratio"];

function line({ measure, byte_length, in_flight, ms, bare_pass_ms, ratio, note = "" }: Figure): string {
  const values = [ms, bare_pass_ms, ratio].map((value) => (value === null ? "–" : rounded(value)));
  return row(WIDTHS, [measure.replaceAll("_", " "), number(byte_length), number(in_flight), ...values, note]);
}

function writableFile(directory: string): string {
  try {
    mkdirSync(directory, { recursive: true });
    accessSync(directory, constants.W_OK);
    const file = join(directory, "bench.json");
    if (existsSync(file) && !/^{\s*"schema_version": \d+,\s*"rangecheck":/.test(readFileSync(file, "utf8")))
      throw new Error(`${file} is not one that rangecheck wrote`);
    rmSync(file, { force: true });
    return file;
  } catch (error) {
    throw new UsageError(`--out must name a folder that can be written: ${(error as Error).message}`);
  }
}

/** `rangecheck bench [options] [-- COMMAND]`. */
export async function bench(command: string[], options: BenchOptions): Promise<number> {
  const attachment = attachmentOf(await configOf(command, options));
  const file = writableFile(options.out);
  const target = await Target.start(attachment, 1);
  try {
    const { name, version, max_artifact_bytes } = await answerTo("Describing the target", target.driver.describe());
    console.log(plain(`${oneLine(`${name} ${version}`)}, measured from ${machine()}\n\n${row(WIDTHS, HEADINGS)}`));
    const plan = { sizes: options.sizes, inFlight: options.inFlight, limitMs: options.seconds * 1000 };
    const figures: Figure[] = [];
    for await (const figure of survey(target, max_artifact_bytes, plan)) {
      console.log(line(figure));
      figures.push(figure);
    }
    const about = { rangecheck: VERSION, machine: machine(), target: { name, version }, seconds: options.seconds };
    writeFileSync(file, `${JSON.stringify({ schema_version: 1, ...about, figures }, null, 2)}\n`);
    console.log(plain(`\nWrote ${file}`));
    return 0;
  } catch (error) {
    if (!(error instanceof TargetFault)) throw error;
    console.error(plain(`rangecheck: ${error.message}\nNothing was written. \`rangecheck run\` tells what is wrong.`));
    return 1;
  } finally {
    await target.close();
  }
}
