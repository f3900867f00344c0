import { hash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Instrumenter } from "@stryker-mutator/instrumenter";
import { transformSync } from "esbuild";
import { packageFile } from "../../../spec/installation.ts";
import type { MatrixRun } from "./runs.ts";

const SAMPLE = 300;
const CORE = "reference/core";

type Logger = ConstructorParameters<typeof Instrumenter>[0];
const silent = new Proxy({}, { get: () => () => false }) as Logger;

/**
 * Has Stryker put all its mutants into a copy of the built reference, each behind a switch, and draws a sample.
 * Stryker's own runner cannot draw one, nor be resumed.
 */
export async function strykerRuns(out: string, seed: number): Promise<MatrixRun[]> {
  const names = readdirSync(packageFile(CORE)).filter((name) => !name.endsWith(".test.ts"));
  const sources = names.map((name) => ({
    name,
    content: readFileSync(packageFile(join(CORE, name)), "utf8"),
    mutate: true,
  }));
  const { files, mutants } = await new Instrumenter(silent).instrument(sources, {
    plugins: null,
    excludedMutations: [],
    ignorers: [],
  });

  const copy = resolve(out, "instrumented");
  for (const folder of ["spec", "reference"])
    cpSync(packageFile(`dist/${folder}`), join(copy, folder), { recursive: true });
  for (const { name, content } of files) {
    const { code } = transformSync(content, { loader: "ts", target: "node20" });
    writeFileSync(join(copy, CORE, name.replace(/ts$/, "js")), code.replaceAll('.ts";', '.js";'));
  }

  const matrixRuns = mutants.map(
    ({ id, fileName, location: { start }, replacement }): MatrixRun & { order: string } => ({
      name: `${fileName}:${start.line + 1}:${start.column + 1} → ${replacement.replace(/\s+/g, " ").slice(0, 60)}`,
      verb: "run",
      command: [
        "env",
        `__STRYKER_ACTIVE_MUTANT__=${id}`,
        process.execPath,
        join(copy, "reference/cli/bin.js"),
        "target",
      ],
      breaks: "anything",
      order: hash("sha256", `${seed}/${id}`),
    }),
  );
  console.log(`Stryker made ${matrixRuns.length} mutants of ${CORE}. Seed ${seed} draws ${SAMPLE}.`);
  return matrixRuns.sort((a, b) => a.order.localeCompare(b.order)).slice(0, SAMPLE);
}
