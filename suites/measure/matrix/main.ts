import { randomInt } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Option, program } from "commander";
import pLimit from "p-limit";
import { exitOnSignals } from "../../targets/cleanup.ts";
import { Launched } from "../../targets/launch.ts";
import { median } from "../../targets/percentile.ts";
import { attempt, type Result } from "./judge.ts";
import { KINDS } from "./runs.ts";

interface Options {
  quick?: boolean;
  seed?: string;
  seeds: string;
  every: string;
  busy?: boolean;
  shrink: boolean;
  kind?: keyof typeof KINDS;
  parallel: string;
  out: string;
  resume?: boolean;
}

program
  .name("npm run mutants --")
  .description("Runs the suite on faulty and lawful implementations. Exits 1 on a survivor or a refused variant.")
  .argument("[patterns...]", "regular expressions that select by name")
  .option("--quick", "each mutant against its own requirement, with no shrinking; variants in groups")
  .option("--seed <list>", "the seeds to use, with commas between (default: new ones, or with --resume those begun)")
  .option("--seeds <count>", "how many new seeds to draw", "1")
  .option("--every <n>", "only every nth of each kind, from a start that the seed picks", "1")
  .option("--no-shrink", "save the time of shrinking, and give no median")
  .option("--busy", "keep every core busy with another process meanwhile")
  .addOption(
    new Option("--kind <kind>", "what to try, in place of mutants, groups and variants").choices(Object.keys(KINDS)),
  )
  .option("--parallel <n>", "runs at once", "2")
  .option("--out <dir>", "where results, and the reports of bad ones, are kept", "reports/mutants")
  .option("--resume", "keep the good results that are there, and go on")
  .parse();
exitOnSignals();

const {
  quick = false,
  seed: given,
  seeds: count,
  every,
  busy,
  shrink,
  kind,
  parallel,
  out,
  resume,
} = program.opts<Options>();
const journal = join(out, quick ? "quick.jsonl" : "default.jsonl");
mkdirSync(out, { recursive: true });
if (!resume) rmSync(journal, { force: true });
const earlier: Result[] = (existsSync(journal) ? readFileSync(journal, "utf8") : "")
  .split("\n")
  .slice(0, -1)
  .map((line) => JSON.parse(line));
const begun = [...new Set(earlier.map(({ seed }) => seed))];
const seeds =
  given?.split(",").map(Number) ??
  Array.from({ length: Math.max(Number(count), begun.length) }, (_, index) => begun[index] ?? randomInt(2 ** 31));

const kinds: (keyof typeof KINDS)[] = kind
  ? [kind]
  : quick
    ? ["mutants", "hooks", "groups"]
    : ["mutants", "hooks", "groups", "variants"];
const matrixRuns = (await Promise.all(kinds.map((name) => KINDS[name](out, seeds[0] ?? 0))))
  .flatMap((runs) => runs.filter((_, index) => (index + (seeds[0] ?? 0)) % Number(every) === 0))
  .filter(({ name }) => program.args.length === 0 || program.args.some((pattern) => new RegExp(pattern).test(name)));
if (matrixRuns.length === 0) program.error("No mutant or variant has such a name.");

const line = ({ name, seed, note, seconds }: Result): string =>
  `${name.padEnd(52)} seed ${seed}  ${seconds.toFixed(1).padStart(5)} s  ${note}`;

// Each spins until this process ends it, or for an hour at most.
const SPIN = "for (const end = Date.now() + 3_600_000; Date.now() < end; );";
const spinners = Array.from(
  { length: busy ? availableParallelism() : 0 },
  () => new Launched([process.execPath, "-e", SPIN], {}),
);

const results = await pLimit(Number(parallel)).map(
  seeds.flatMap((seed) => matrixRuns.map((matrixRun) => ({ seed, matrixRun }))),
  async ({ seed, matrixRun }) => {
    const kept = earlier.find((it) => it.name === matrixRun.name && it.seed === seed && it.good);
    const directory = join(out, `${matrixRun.name.replace(/\W+/g, "-")}-${seed}`);
    const result = kept ?? (await attempt(matrixRun, { seed, quick, shrink, out: directory }));
    if (!kept) appendFileSync(journal, `${JSON.stringify(result)}\n`);
    if (result.good) rmSync(directory, { recursive: true, force: true });
    console.log(line(result));
    return { ...result, faulty: matrixRun.breaks !== undefined };
  },
);

await Promise.all(spinners.map((spinner) => spinner.stop("SIGKILL")));

const bad = results.filter(({ good }) => !good);
const share = (faulty: boolean): string => {
  const ofKind = results.filter((it) => it.faulty === faulty);
  return `${ofKind.filter(({ good }) => good).length} of ${ofKind.length}`;
};
const steps = results.flatMap((it) => it.steps ?? []);
console.log(["", ...bad.map(line)].join("\n"));
console.log(`Mutants caught: ${share(true)}. Lawful ones qualified: ${share(false)}. Seeds: ${seeds.join(", ")}.`);
if (steps.length > 0) console.log(`The median counterexample has ${median(steps)} steps.`);
console.log(`${results.length - bad.length} passed, ${bad.length} failed`);
process.exitCode = bad.length > 0 ? 1 : 0;
