import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { MIB } from "../../../fixtures/generators/binary.ts";
import { NGINX_COMMAND } from "../../../fixtures/servers/nginx.ts";
import { number } from "../../../reports/text.ts";
import { packageFile } from "../../../spec/installation.ts";
import { Report } from "../../../spec/schemas/report.ts";
import { temporaryDirectory } from "../../targets/cleanup.ts";
import { median } from "../../targets/percentile.ts";
import { install } from "../survey/install.ts";
import { runsBeside, SLOW_ANSWERS } from "./beside.ts";
import { oneRead, RATE_IN_FLIGHT, readsPerSecond, SMALL_BYTES, tailDuring } from "./measures.ts";
import { type Fetching, fetchWhole, runWhole, type Usage, withReference } from "./processes.ts";
import { readingPeak, readingTimes } from "./reading.ts";
import { Sample, TargetFault } from "./sample.ts";
import { against } from "./table.ts";
import { barePassOver, inTurns, timed } from "./timing.ts";
import { TRANSFER_GOALS } from "./transfers.ts";

/** One figure. It must rise to `must` if `aim` lies above that, and otherwise stay below. */
export interface Goal {
  what: string;
  /** None where it was not run. */
  value?: number;
  unit: string;
  must: number;
  aim: number;
  detail: string;
}

export function standing({ value, must, aim }: Goal): "aim met" | "must met" | "MISSED" | "not run" {
  if (value === undefined) return "not run";
  const reaches = (bound: number): boolean => (aim > must ? value >= bound : value <= bound);
  if (reaches(aim)) return "aim met";
  return reaches(must) ? "must met" : "MISSED";
}

const RANGECHECK = [process.execPath, packageFile("dist/suites/cli/bin.js")];
const LARGE_BYTES = 64 * MIB;
const LEAST_CASES = 1_000;
const ROUNDS = 3;
const FILESYSTEM_SERVER = { npm: ["@modelcontextprotocol/server-filesystem@2026.8.31"] };

const memoryGoal = (what: string, large: number, small: number): Goal => ({
  what,
  value: large / small,
  unit: "times",
  must: 1.5,
  aim: 1.1,
  detail: against(large / MIB, small / MIB, "MiB"),
});

async function qualify(args: string[], watchMemory = false): Promise<Usage & { cases: number }> {
  const out = temporaryDirectory().path;
  const usage = await runWhole(
    [...RANGECHECK, ...args.toSpliced(1, 0, "--out", out)],
    { GITHUB_ACTIONS: "" },
    watchMemory,
  );
  return { ...usage, cases: Report.parse(JSON.parse(readFileSync(join(out, "report.json"), "utf8"))).cases };
}

const peaksOf = (size: number): Promise<{ server: number; client: number }> =>
  withReference(async ({ target, url, tree }) => {
    const { peakBytes } = await fetchWhole(url, await Sample.retain(target, size), {
      watchMemory: true,
      inRanges: true,
    });
    return { server: tree.memoryBytes("VmHWM"), client: peakBytes };
  });

export interface Comparison {
  /** A built checkout of an earlier commit. */
  beside?: string;
  rounds: number;
}

async function besideGoal(
  { beside, rounds }: Comparison,
  nodeOptions: string[],
  goal: Pick<Goal, "what" | "must" | "aim">,
): Promise<Goal[]> {
  if (!beside) return [{ ...goal, unit: "times", detail: "it needs --beside DIR" }];
  const [ms, earlierMs] = await runsBeside(beside, rounds, nodeOptions);
  return [{ ...goal, value: ms / earlierMs, unit: "times", detail: against(ms / 1000, earlierMs / 1000, "s") }];
}

const fetchGoal = (how: Fetching, goal: Pick<Goal, "what" | "must" | "aim">): Promise<Goal[]> =>
  withReference(async ({ target, url }) => {
    const sample = await Sample.retain(target, LARGE_BYTES);
    const barePass = barePassOver(sample.artifact.bytes);
    const fetches: number[] = [];
    const passes: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      for (let pass = 0; pass < 5; pass++) passes.push(await timed(barePass));
      fetches.push((await fetchWhole(url, sample, how)).ms);
    }
    const [ms, naiveMs] = [median(fetches), median(passes) * sample.rangeCount];
    return [{ ...goal, value: naiveMs / ms, unit: "times", detail: against(ms / 1000, naiveMs / 1000, "s") }];
  });

/** What the project promises of its own speed, by the name that selects each row. */
export const GOALS = {
  async run() {
    const { ms, cases } = await qualify(["run"]);
    if (cases < LEAST_CASES) throw new TargetFault(`The default run has ${cases} cases, and needs ${LEAST_CASES}.`);
    return [
      { what: "rangecheck run", value: ms / 1000, unit: "s", must: 10, aim: 5, detail: `${number(cases)} cases` },
    ];
  },

  earlier: (comparison) => besideGoal(comparison, [], { what: "a run over the earlier commit's", must: 1, aim: 0.5 }),

  slow: (comparison) =>
    besideGoal(comparison, SLOW_ANSWERS, { what: "a run over the earlier's, 20 ms more a call", must: 0.5, aim: 0.5 }),

  async client() {
    const { ms, cases } = await qualify(["client"]);
    const detail = `${number(cases)} cases`;
    return [{ what: "rangecheck client", value: ms / 1000, unit: "s", must: 15, aim: 8, detail }];
  },

  async http() {
    if (spawnSync("nginx", ["-v"]).error) throw new TargetFault("nginx is not on PATH.");
    const { ms, cases } = await qualify(["http", "--", ...NGINX_COMMAND]);
    const detail = `${number(cases)} cases`;
    return [{ what: "rangecheck http on nginx", value: ms / 1000, unit: "s", must: 5, aim: 2, detail }];
  },

  async pages() {
    const { environment } = await install({ packages: FILESYSTEM_SERVER });
    const command = ["env", `PATH=${environment.PATH}`, "mcp-server-filesystem", "{root}"];
    const out = temporaryDirectory().path;
    // That server fails a must, so the run ends with 1.
    const args = [...RANGECHECK.slice(1), "pages", "--tool", "read_text_file", "--out", out, "--", ...command];
    const startedAt = performance.now();
    const { status, stderr } = spawnSync(process.execPath, args, { env: { ...process.env, GITHUB_ACTIONS: "" } });
    const value = (performance.now() - startedAt) / 1000;
    if (status !== 1) throw new TargetFault(`The run ended with ${status}: ${stderr}`);
    const detail = `${number(Report.parse(JSON.parse(readFileSync(join(out, "report.json"), "utf8"))).cases)} cases`;
    return [{ what: "rangecheck pages on the filesystem server", value, unit: "s", must: 15, aim: 5, detail }];
  },

  async help() {
    const [help, node] = await inTurns(
      () => runWhole([...RANGECHECK, "--help"]),
      () => runWhole([process.execPath, "-e", "0"]),
      15,
    );
    const detail = against(help, node, "ms");
    return [{ what: "--help over node -e 0", value: help / node, unit: "times", must: 3, aim: 2, detail }];
  },

  fetch: () => fetchGoal({}, { what: "fetch of 64 MiB, faster than a pass a range", must: 600, aim: 1_000 }),

  ranges: () =>
    fetchGoal({ inRanges: true }, { what: "64 MiB in ranges, faster than a pass a range", must: 100, aim: 200 }),

  ...TRANSFER_GOALS,

  read: () =>
    withReference(async ({ target }) => {
      const { ms, barePassMs } = await oneRead(await Sample.retain(target, LARGE_BYTES), 4_000);
      const what = "one read of 64 MiB over a bare pass";
      return [
        { what, value: ms / barePassMs, unit: "times", must: 1.25, aim: 1.1, detail: against(ms, barePassMs, "ms") },
      ];
    }),

  rate: () =>
    withReference(async ({ target }) => {
      const value = await readsPerSecond(await Sample.retain(target, SMALL_BYTES), RATE_IN_FLIGHT, 6_000);
      const detail = `${number(SMALL_BYTES)} bytes, ${RATE_IN_FLIGHT} in flight`;
      return [{ what: "reads a second", value, unit: "/s", must: 4_000, aim: 8_000, detail }];
    }),

  p99: () =>
    withReference(async ({ target, url }) => {
      const [small, large] = [await Sample.retain(target, SMALL_BYTES), await Sample.retain(target, LARGE_BYTES)];
      const { ms, reads } = await tailDuring(small, async () => {
        for (let round = 0; round < ROUNDS; round++) await fetchWhole(url, large, { inRanges: true });
      });
      const what = "p99 of a small read during a fetch in ranges";
      return [{ what, value: ms, unit: "ms", must: 50, aim: 20, detail: `${number(reads)} reads` }];
    }),

  async memory() {
    const [small, large] = [await peaksOf(LARGE_BYTES), await peaksOf(10 * LARGE_BYTES)];
    return (["server", "client"] as const).map((side) =>
      memoryGoal(`${side}'s peak in ranges, 640 over 64 MiB`, large[side], small[side]),
    );
  },

  async reading() {
    const [small, large] = [await readingPeak(LARGE_BYTES), await readingPeak(10 * LARGE_BYTES)];
    return [...(await readingTimes()), memoryGoal("peak memory of a search, 640 over 64 MiB", large, small)];
  },

  async soak() {
    const [usual, soak] = [await qualify(["run"], true), await qualify(["run", "--effort", "10"], true)];
    const detail = against(soak.ms / 1000, usual.ms / 1000, "s");
    return [
      { what: "time of a run, effort 10 over 1", value: soak.ms / usual.ms, unit: "times", must: 12, aim: 10, detail },
      memoryGoal("peak memory of a run, effort 10 over 1", soak.peakBytes, usual.peakBytes),
    ];
  },
} satisfies Record<string, (comparison: Comparison) => Promise<Goal[]>>;
