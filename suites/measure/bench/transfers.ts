import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { closeSync, fsyncSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MIB } from "../../../fixtures/generators/binary.ts";
import { nginxConf } from "../../../fixtures/servers/nginx.ts";
import { freePorts } from "../../../fixtures/servers/ports.ts";
import { number } from "../../../reports/text.ts";
import { transferPath } from "../../../spec/protocol.ts";
import type { Handle } from "../../../spec/schemas/calls.ts";
import { temporaryDirectory } from "../../targets/cleanup.ts";
import { median } from "../../targets/percentile.ts";
import { referenceCommand } from "../../targets/reference-command.ts";
import { Service } from "../services/service.ts";
import type { Comparison, Goal } from "./goals.ts";
import { SMALL_BYTES, tailDuring } from "./measures.ts";
import { expectSaved, fetchUnchecked, runWhole, type Usage, withReference } from "./processes.ts";
import { Sample, TargetFault } from "./sample.ts";
import { against } from "./table.ts";

const GIB = 1_024 * MIB;
const AT_ONCE = 5;
const EACH_BYTES = 256 * MIB;

function need(...programs: string[]): void {
  const missing = programs.find((program) => spawnSync(program, ["-h"]).error);
  if (missing) throw new TargetFault(`${missing} is not on PATH.`);
}

/** A synced file of random bytes, which is named `source` in a folder of its own. */
function sourceOf(size: number): { folder: string; path: string } {
  const folder = temporaryDirectory().path;
  const path = join(folder, "source");
  const file = openSync(path, "w");
  for (let left = size; left > 0; left -= MIB) writeFileSync(file, randomBytes(Math.min(left, MIB)));
  fsyncSync(file);
  closeSync(file);
  return { folder, path };
}

/** Lends out an empty folder, whose removal is not timed. */
async function inFolder<Value>(work: (folder: string) => Promise<Value>): Promise<Value> {
  const folder = temporaryDirectory();
  return work(folder.path).finally(folder.remove);
}

/** `copy` makes the file `$1` from `$0`. That is then hashed and synced. */
const copyHashAndSync = (copy: string, from: string): Promise<Usage> =>
  inFolder((folder) =>
    runWhole(["sh", "-c", `${copy} && openssl dgst -sha256 "$1" && sync "$1"`, from, join(folder, "copy")]),
  );

async function put(source: string, state: string): Promise<Usage & { handle: Handle }> {
  const printed = join(state, "handle.json");
  const command = [...referenceCommand("put"), source, "--state", state];
  const usage = await runWhole(["sh", "-c", 'exec "$@" > "$0"', printed, ...command]);
  return { ...usage, handle: JSON.parse(readFileSync(printed, "utf8")) };
}

async function withService<Value>(name: string, url: string, command: string[], work: (it: Service) => Promise<Value>) {
  const service = new Service(name, command, () => fetch(url, { method: "HEAD" }).then(() => true));
  return work(await service.start()).finally(() => service.kill());
}

interface Served {
  fetch(watchMemory?: boolean): Promise<Usage>;
  peakBytes(): number;
}

/** Lends out a new `rangecheck-ref serve`, which has only this file to serve, and did not retain it itself. */
const withServed = <Value>(source: string, work: (served: Served) => Promise<Value>): Promise<Value> =>
  inFolder(async (state) => {
    const { handle } = await put(source, state);
    const [port] = await freePorts(1);
    const url = `http://127.0.0.1:${port}`;
    const serve = [...referenceCommand("serve"), "--state", state, "--port", String(port)];
    return withService("The reference", url, serve, (service) =>
      work({
        peakBytes: () => service.peakBytes(),
        fetch: (watchMemory) =>
          inFolder(async (folder) => {
            const output = join(folder, "output");
            const command = [...referenceCommand("fetch"), JSON.stringify(handle), "--state", state, "-o", output];
            const usage = await runWhole(command, {}, watchMemory);
            await expectSaved(output, handle);
            return usage;
          }),
      }),
    );
  });

/** The medians of what two kinds of process report, taken in turns. */
async function medians(
  rounds: number,
  ...runs: [() => Promise<Usage>, () => Promise<Usage>]
): Promise<[number, number]> {
  const times: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) for (const at of [0, 1] as const) times[at].push((await runs[at]()).ms);
  return [median(times[0]), median(times[1])];
}

const timeGoal = (what: string, [ms, otherMs]: [number, number], must: number, aim: number): Goal => ({
  what,
  value: ms / otherMs,
  unit: "times",
  must,
  aim,
  detail: against(ms / 1000, otherMs / 1000, "s"),
});

async function transfer({ rounds }: Comparison): Promise<Goal[]> {
  need("nginx", "curl", "openssl");
  const { folder, path } = sourceOf(GIB);
  const [port] = await freePorts(1);
  const url = `http://127.0.0.1:${port}/source`;
  const conf = join(folder, "nginx.conf");
  writeFileSync(conf, nginxConf(Number(port), "root .; sendfile on;"));
  const times = await withService("nginx", url, ["nginx", "-p", folder, "-c", conf, "-e", "stderr"], () =>
    withServed(path, (served) =>
      medians(rounds, served.fetch, () => copyHashAndSync('curl -sSf --noproxy "*" -o "$1" "$0"', url)),
    ),
  );
  return [timeGoal("fetch of 1 GiB over curl, SHA-256 and sync", times, 1.5, 1)];
}

const linear = ({ rounds }: Comparison): Promise<Goal[]> =>
  withServed(sourceOf(GIB).path, (large) =>
    withServed(sourceOf(100 * MIB).path, async (small) => {
      const times = await medians(rounds, large.fetch, small.fetch);
      const peaks = {
        client: [(await large.fetch(true)).peakBytes, (await small.fetch(true)).peakBytes],
        server: [large.peakBytes(), small.peakBytes()],
      };
      const memory = Object.entries(peaks).map(([side, [most = 0, least = 0]]) => ({
        what: `peak memory of the ${side}, 1 GiB over 100 MiB`,
        value: most / least,
        unit: "times",
        must: 1.2,
        aim: 1.1,
        detail: against(most / MIB, least / MIB, "MiB"),
      }));
      return [timeGoal("time of a fetch, 1 GiB over 100 MiB", times, 11, 10), ...memory];
    }),
  );

async function putting({ rounds }: Comparison): Promise<Goal[]> {
  need("openssl");
  const { path } = sourceOf(GIB);
  const times = await medians(
    rounds,
    () => inFolder((state) => put(path, state)),
    () => copyHashAndSync('cp "$0" "$1"', path),
  );
  return [timeGoal("put of 1 GiB over cp, SHA-256 and sync", times, 1.3, 1)];
}

/** Once with readers that only take the bytes, and once with readers that also hash and sync them on this machine. */
const crowd = (): Promise<Goal[]> =>
  withReference(async ({ target, url }) => {
    need("curl");
    const [small, large] = [await Sample.retain(target, SMALL_BYTES), await Sample.retain(target, EACH_BYTES)];
    const content = url + transferPath((await large.open()).id);
    const curl = ["curl", "-sSf", "--noproxy", "*", "-o", "/dev/null", "--oauth2-bearer", large.token, content];
    const outputs: string[] = [];
    const readers = {
      curl: () => runWhole(curl),
      fetch: async () => outputs.push((await fetchUnchecked(url, large)).output),
    };
    const goals: Goal[] = [];
    for (const [name, read] of Object.entries(readers)) {
      const { ms, reads } = await tailDuring(small, () => Promise.all(Array.from({ length: AT_ONCE }, () => read())));
      const what = `p99 of a small read, ${AT_ONCE} transfers by ${name}`;
      goals.push({ what, value: ms, unit: "ms", must: 20, aim: 10, detail: `${number(reads)} reads` });
    }
    for (const output of outputs) await expectSaved(output, large.artifact.handle);
    return goals;
  });

export const TRANSFER_GOALS = { transfer, linear, put: putting, crowd };
