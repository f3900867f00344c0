import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { packageFile } from "../../../spec/installation.ts";
import { cut } from "../../../spec/judges/finding.ts";
import { EXIT_CODES } from "../../../spec/judges/verdict.ts";
import { Report } from "../../../spec/schemas/report.ts";
import { Launched } from "../../targets/launch.ts";
import type { HookFault } from "./hook-faults.ts";
import type { MatrixRun } from "./runs.ts";

export interface Result {
  name: string;
  seed: number;
  /** A mutant was caught, or a lawful one qualified. */
  good: boolean;
  note: string;
  /** Of the counterexample that caught it. */
  steps?: number;
  seconds: number;
}

export interface Way {
  seed: number;
  /** Each mutant meets only the checks of its own requirement, and nothing is shrunk. */
  quick: boolean;
  shrink: boolean;
  out: string;
}

async function runSuite(
  { verb, command, transport, effort, only, hook }: MatrixRun,
  { seed, out }: Way,
  flags: string[],
): Promise<Report | string> {
  const suite = [process.execPath, packageFile("dist/suites/cli/bin.js"), verb, "--seed", String(seed), "--out", out];
  if (transport) suite.push("--transport", transport);
  if (effort) suite.push("--effort", String(effort));
  if (only) suite.push("--only", only);
  const target = hook ? ["--config", packageFile("dist/suites/measure/matrix/hook-config.js")] : ["--", ...command];
  const run = new Launched([...suite, ...flags, ...(verb === "pages" ? ["--tool", "read"] : []), ...target], {
    GITHUB_ACTIONS: "",
    HOOK_FAULT: hook?.name ?? "",
  });
  const code = await run.ended;
  await run.stop("SIGKILL");
  if (code === 2 || code === null || hook?.says) return run.log();
  return Report.parse(JSON.parse(await readFile(join(out, "report.json"), "utf8")));
}

const idsWith = (report: Report, status: string): string[] =>
  report.requirements.filter((it) => it.status === status && !it.left_out).map(({ id }) => id);

type Judgement = Pick<Result, "good" | "note" | "steps">;

/** Whatever keeps it from qualifying kills it, and so does a failed should. */
async function judgeGenerated(matrixRun: MatrixRun, way: Way): Promise<Judgement> {
  const report = await runSuite(matrixRun, way, [...(matrixRun.flags ?? []), "--bail", "--no-shrink"]);
  if (typeof report === "string") {
    const good = /^rangecheck: The target /m.test(report);
    return { good, note: good ? "killed: it cannot be attached" : `NO VERDICT: ${report}` };
  }
  const [killer = report.verdict === "incomplete" ? "leaving musts untested" : undefined] = idsWith(report, "fail");
  return { good: killer !== undefined, note: killer ? `killed by ${killer}` : "SURVIVED" };
}

/** Nothing that rests on a faulty hook may pass, unless the report says that it is on trust. */
async function judgeHook(matrixRun: MatrixRun, { exposes, says }: HookFault, way: Way): Promise<Judgement> {
  const report = await runSuite(matrixRun, way, ["--only", exposes, "--bail", "--no-shrink", "--effort", "0.1"]);
  if (typeof report === "string") {
    const good = report.includes(says ?? "rangecheck: The target ");
    return { good, note: good ? `noticed: ${says ?? "the target cannot be attached"}` : `NO VERDICT: ${report}` };
  }
  const { status, reason = "" } = report.requirements.find(({ id }) => id === exposes) ?? {};
  if (report.on_trust.some(({ requirement }) => requirement === exposes))
    return { good: true, note: `${exposes} is on trust` };
  return EXIT_CODES[report.verdict] === 0
    ? { good: false, note: `UNNOTICED: ${exposes} is ${status}` }
    : { good: true, note: `noticed: ${exposes} is ${status} ${cut(reason, 90)}` };
}

async function judge(matrixRun: MatrixRun, way: Way): Promise<Judgement> {
  const { breaks } = matrixRun;
  if (matrixRun.hook) return judgeHook(matrixRun, matrixRun.hook, way);
  if (breaks === "anything") return judgeGenerated(matrixRun, way);
  const own = breaks ? ["--only", breaks, "--no-shrink"] : [];
  const report = await runSuite(
    matrixRun,
    way,
    breaks ? ["--bail", ...(way.quick ? own : way.shrink ? [] : ["--no-shrink"])] : [],
  );
  if (typeof report === "string") return { good: false, note: `NO VERDICT: ${report}` };
  const [failed, untested] = [idsWith(report, "fail"), idsWith(report, "untested")];
  if (!breaks) {
    const good = report.verdict === (matrixRun.only ? "accepted" : "qualified");
    return {
      good,
      note: good
        ? ["qualified", ...failed.map((id) => `without the should ${id}`)].join(", ")
        : `REFUSED: failed [${failed}], untested [${untested}]`,
    };
  }

  const example = report.failures.find((it) => it.requirement === breaks) ?? report.failures[0];
  const steps = way.shrink && !way.quick ? example?.steps.length : undefined;
  if (failed.includes(breaks)) return { good: true, note: `caught by ${breaks}`, steps };
  if (report.verdict !== "failed") return { good: false, note: `SURVIVED ${breaks}, ${report.verdict}` };
  // --bail stopped at a neighbour. That counts only if its own requirement catches it too.
  const catches = async (flags: string[]): Promise<boolean> => {
    const again = await runSuite(matrixRun, way, flags);
    return typeof again !== "string" && idsWith(again, "fail").includes(breaks);
  };
  // --only leaves the explorer out, and a whole run names the requirement only once it has shrunk the program.
  const good = (await catches(own)) || (!way.quick && (await catches([])));
  return {
    good,
    note: good ? `caught by ${breaks}, and first by ${failed[0]}` : `MISSED BY ${breaks}, caught by ${failed}`,
    steps,
  };
}

export async function attempt(matrixRun: MatrixRun, way: Way): Promise<Result> {
  const startedAt = performance.now();
  const judgement = await judge(matrixRun, way);
  return {
    name: matrixRun.name,
    seed: way.seed,
    ...judgement,
    seconds: Math.round((performance.now() - startedAt) / 100) / 10,
  };
}
