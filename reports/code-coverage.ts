import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { packageFile } from "../spec/installation.ts";
import type { CodeCoverage } from "../spec/schemas/report.ts";
import { clearCoverage, requireFreeNames } from "./clear.ts";
import { COVERAGE_LISTING, sha256 } from "./folder.ts";
import { UsageError } from "./usage-error.ts";

export interface CoverageOptions {
  /** Where the target's processes wrote V8's data. */
  v8Directory: string;
  /** The run's folder. */
  directory: string;
  /** Globs of source files, from the working directory. None means all that the target loaded from there. */
  include: string[];
  thresholds: CodeCoverage["thresholds"];
}

type Shares = Pick<CodeCoverage, "lines" | "branches">;

const sharesOf = ({ lines, branches }: Shares): Shares => ({
  lines: { covered: lines.covered, total: lines.total },
  branches: { covered: branches.covered, total: branches.total },
});

/** The variables that make each Node process of a target write its coverage, also when SIGTERM stops it. */
export function coverageEnvironment(v8Directory: string): Record<string, string> {
  const preload = `--import=${pathToFileURL(packageFile("dist/reports/coverage-preload.js"))}`;
  return {
    NODE_V8_COVERAGE: resolve(v8Directory),
    NODE_OPTIONS: `${preload} ${process.env.NODE_OPTIONS ?? ""}`.trim(),
  };
}

async function runC8({ v8Directory, include }: CoverageOptions, reportsDirectory: string): Promise<void> {
  const { Report } = await import("c8");
  await new Report({
    tempDirectory: v8Directory,
    reportsDirectory,
    reporter: ["text", "json-summary", "lcovonly", "html"],
    reporterOptions: { text: { file: "coverage.txt", maxCols: 120 } },
    include: include.map((glob) => glob.replace(/^[^!].*/, (path) => relative(".", path) || "**")),
    exclude: ["**/reports/coverage-preload.*"],
    extension: [],
    excludeNodeModules: true,
    excludeAfterRemap: true,
    omitRelative: true,
    resolve: "",
  }).run();
}

/** Moves c8's files into the run's folder, with a list of them by which the next run removes these and no others. */
async function publish(staging: string, directory: string): Promise<void> {
  await clearCoverage(directory);
  const names = await readdir(staging, { recursive: true });
  const entries = await readdir(staging, { recursive: true, withFileTypes: true });
  const files = entries.filter((it) => it.isFile()).map((it) => relative(staging, join(it.parentPath, it.name)));
  await requireFreeNames(
    directory,
    files.map((name) => join("coverage", name)),
  );
  const hashes = await Promise.all(files.map(async (name) => [name, sha256(await readFile(join(staging, name)))]));
  // Made first, or it would get the staging folder's private mode.
  await mkdir(join(directory, "coverage"), { recursive: true });
  await cp(staging, join(directory, "coverage"), { recursive: true });
  await writeFile(
    join(directory, COVERAGE_LISTING),
    JSON.stringify({ schema_version: 2, names, sha256: Object.fromEntries(hashes) }),
  );
}

/** Joins what every process of the target wrote, maps it to source, and writes lcov and HTML to `directory`/coverage. */
export async function collectCodeCoverage(options: CoverageOptions): Promise<{ coverage: CodeCoverage; text: string }> {
  if ((await readdir(options.v8Directory).catch(() => [])).length === 0) {
    throw new UsageError("The target wrote no coverage. --coverage needs a Node target that rangecheck starts itself.");
  }
  const staging = await mkdtemp(join(tmpdir(), "rangecheck-coverage-"));
  try {
    await runC8(options, staging);
    const read = (name: string): Promise<string> => readFile(join(staging, name), "utf8");
    const summary: { total: Shares } & Record<string, Shares> = JSON.parse(await read("coverage-summary.json"));
    const { total, ...byPath } = summary;
    const files = Object.entries(byPath).map(([path, shares]) => ({ path: relative(".", path), ...sharesOf(shares) }));
    if (files.length === 0) {
      const matching = options.include.length > 0 ? ` that matches ${options.include.join(" or ")}` : "";
      throw new UsageError(
        `There is no coverage: the target ran no JavaScript or TypeScript file under ${process.cwd()}${matching}, outside node_modules.`,
      );
    }
    await publish(staging, options.directory);
    return {
      coverage: { ...sharesOf(total), files, thresholds: options.thresholds },
      text: await read("coverage.txt"),
    };
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
