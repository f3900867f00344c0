import { existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { UsageError } from "../../reports/usage-error.ts";
import { withOrigin } from "../targets/guarded-driver.ts";

const STEM = "rangecheck.config.";

/** The first that exists is loaded. */
const CONFIG_FILES = ["ts", "mts", "cts", "js", "mjs", "cjs"].map((ending) => STEM + ending);

/** The current folder's config file. One that cannot be loaded is an error, since the run would test something else. */
export function findConfigFile(): string | undefined {
  const file = CONFIG_FILES.find((name) => existsSync(name));
  const unknown = file ? undefined : readdirSync(".").find((name) => /^rangecheck\.config\.\w+$/i.test(name));
  if (unknown)
    throw new UsageError(
      `${unknown} is not a config that rangecheck loads. Name it one of ${CONFIG_FILES.join(", ")}.`,
    );
  return file;
}

async function defaultExportOf(file: string): Promise<unknown> {
  // For the whole process, so that a driver can import more TypeScript later.
  (await import("tsx/cjs/api")).register();
  (await import("tsx/esm/api")).register();
  const { default: exported } = await import(pathToFileURL(resolve(file)).href);
  // In a CommonJS package, the default export is the whole of the compiled module's exports.
  return exported?.__esModule ? exported.default : exported;
}

/** What the named file exports, or else that of the current folder, or else nothing. */
export async function loadConfigFile(named?: string): Promise<{ file: string; exported: unknown } | undefined> {
  const file = named ?? findConfigFile();
  if (file === undefined) return undefined;
  if (!existsSync(file)) throw new UsageError(`The config file ${file} does not exist.`);
  const exported = await defaultExportOf(file).catch((error) => {
    throw new UsageError(`Cannot load ${file}: ${withOrigin(error)}`);
  });
  if (exported === undefined) throw new UsageError(`${file} must end with \`export default defineConfig({ ... })\`.`);
  return { file, exported };
}
