import { setTimeout as delay } from "node:timers/promises";
import { Option, program } from "commander";
import { counted, number, plain } from "../../../reports/text.ts";
import { HUNG_MS } from "../../../spec/limits.ts";
import { attachmentOf } from "../../cli/attachment.ts";
import { numberFrom } from "../../cli/options.ts";
import { exitOnSignals } from "../../targets/cleanup.ts";
import { poll } from "../../targets/clock.ts";
import { times } from "../../targets/loops.ts";
import { referenceCommand } from "../../targets/reference-command.ts";
import { Target } from "../../targets/target.ts";
import { TargetFault } from "../bench/sample.ts";
import { startExternal } from "../services/external.ts";
import { searchBucket } from "./bucket.ts";
import { Cluster, ClusterTenant } from "./cluster.ts";
import { retention } from "./retention.ts";

const SIZES = [20_000, 131_106, 2 ** 20, 70_000];
const PART_NAMES = ["retention", "external"] as const;
const CALLERS_PER_WORKSPACE = 10;

program
  .name("npm run load:external --")
  .description(
    "Loads three processes on PostgreSQL and S3 while each of the five is killed in turn. Exits 1 on a breach.",
  )
  .option("--rounds <n>", "how often each is killed", numberFrom(1, 20, "whole number"), 3)
  .option("--seconds <n>", "the time between two kills", numberFrom(1, 60), 5)
  .option("--callers <n>", "callers at once", numberFrom(1, 1_000, "whole number"), 100)
  .option("--retention-seconds <n>", "how long the retention part lasts", numberFrom(1, 1_800), 300)
  .addOption(new Option("--only <part>", "run one part").choices(PART_NAMES))
  .parse();
exitOnSignals();
const { rounds, seconds, callers, retentionSeconds, only } = program.opts<
  Record<"rounds" | "seconds" | "callers" | "retentionSeconds", number> & { only?: (typeof PART_NAMES)[number] }
>();

const { postgres, s3, environment } = await startExternal();
const first = await Target.start(
  attachmentOf({ command: [...referenceCommand("target"), "--external"], environment }),
  1,
);
const cluster = new Cluster([first, ...(await Promise.all([first.replica(), first.replica()]))]);
const tenants = await Promise.all(
  times(Math.ceil(callers / CALLERS_PER_WORKSPACE), (index) =>
    ClusterTenant.create(cluster, cluster.targets[index % 3] as Target, SIZES[index % SIZES.length] ?? 1),
  ),
);
const sum = (of: (tenant: ClusterTenant) => number): number => tenants.reduce((total, it) => total + of(it), 0);

let visits = 0;
let isKilling = true;

/** Each kill must meet calls that succeed, or it would prove nothing. */
async function work(): Promise<void> {
  const before = visits;
  await delay(seconds * 1000);
  if (!(await poll(() => visits > before, 2 * HUNG_MS))) throw new TargetFault("The cluster did not recover.");
}

async function killInTurn(): Promise<void> {
  const kills = [
    ...cluster.targets.map((target) => () => cluster.kill(target)),
    ...[postgres, s3].map((service) => () => service.kill().then(() => service.start())),
  ];
  for (const kill of times(rounds, () => kills).flat()) await work().then<unknown>(kill);
  await work();
  isKilling = false;
}

async function load(): Promise<string[]> {
  const calling = times(callers, async (index) => {
    for (; isKilling; visits++) await tenants[index % tenants.length]?.visit();
  });
  await Promise.all([killInTurn(), ...calling]);
  const interrupted = (await Promise.all(tenants.map((tenant) => tenant.audit(first)))).reduce((a, b) => a + b);
  const [unavailable, resumed] = [sum((it) => it.unavailable), sum((it) => it.subscriptions - 1)];
  if (unavailable * resumed * interrupted === 0)
    throw new TargetFault("The kills disturbed too little to prove anything.");
  return [
    `${counted(callers, "caller")} had ${counted(
      sum((it) => it.answered.size),
      "call",
    )} answered across ${counted(5 * rounds, "kill")}: no wrong answer, and each is in the ledger`,
    `${counted(unavailable, "call")} were unavailable, and ${counted(interrupted, "run")} of killed processes were ended`,
    `${counted(tenants.length, "stream")}, resumed ${number(resumed)} times in all, equal the ledger's ${counted(
      sum((it) => it.streamed.count),
      "event",
    )}`,
  ];
}

const PARTS = {
  retention: () => retention(cluster, searchBucket(environment), retentionSeconds),
  // Followers end only by failing.
  external: () => Promise.race([load(), ...tenants.map((tenant) => tenant.follow().then(() => []))]),
};

// The calls that a breach cuts short go on, so no part follows one.
for (const part of only ? [only] : PART_NAMES) {
  try {
    for (const line of await PARTS[part]()) console.log(`ok      ${part}: ${line}`);
  } catch (error) {
    if (!(error instanceof TargetFault)) throw error;
    const logs = cluster.targets.map((it) => it.process?.log());
    console.log(plain([`BREACH  ${part}: ${error.message}`, ...logs].join("\n")));
    process.exitCode = 1;
    break;
  }
}
cluster.isOver = true;
// Exiting ends the servers, and the calls that a breach cut short.
process.stdout.write("", () => process.exit());
