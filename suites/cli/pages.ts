import { quote } from "shell-quote";
import { Recipe, textOf } from "../../fixtures/generators/text-files.ts";
import { oneLine } from "../../reports/text.ts";
import { issuesOf, UsageError } from "../../reports/usage-error.ts";
import { connect } from "../paging/reader.ts";
import { looksLikeReader } from "../paging/schema.ts";
import { type PagesConfig, PagesSettings } from "../paging/settings.ts";
import { addressOf, PagingSubject } from "../paging/subject.ts";
import { parseJson } from "../targets/http.ts";
import { ReaderFolder } from "../targets/reader-folder.ts";
import { timeoutsAt } from "../targets/timeouts.ts";
import { loadConfig } from "./config.ts";
import type { CoverageOptions, QualifyOptions } from "./options.ts";
import { runAndReport } from "./run-and-report.ts";
import { signerOf } from "./signer.ts";

type PagesOptions = QualifyOptions & CoverageOptions & PagesConfig & { config?: string; printFile?: string };

/** The arguments that attach the same reader again. */
function targetArguments(command: string[], { arg = {}, ...flags }: PagesConfig & { config?: string }): string[] {
  const flagOf = (key: string): string => `--${key.replace(/[A-Z]/g, (it) => `-${it.toLowerCase()}`)}`;
  return [
    ...Object.entries(flags).flatMap(([key, value]) => (value === undefined ? [] : [flagOf(key), String(value)])),
    ...Object.entries(arg).flatMap(([name, value]) => ["--arg", `${name}=${JSON.stringify(value)}`]),
    ...(command.length > 0 ? ["--", ...command] : []),
  ];
}

async function listReaders(settings: PagesConfig, again: string[], timeScale: number): Promise<never> {
  const folder = new ReaderFolder(settings.root);
  const [client, tools] = await connect(addressOf(settings, folder.path), timeoutsAt(timeScale).hungMs, settings.era);
  await client.close();
  await folder.remove();
  const lines = tools.filter(looksLikeReader).map(({ name }) => {
    const line = quote(["npx", "rangecheck", "pages", "--tool", String(name), ...again]);
    return `\n  ${oneLine(line.replaceAll("\\{root\\}", "{root}"))}`;
  });
  const others = `None looks like a reader: ${oneLine(tools.map(({ name }) => name).join(", ")) || "it has none"}.`;
  throw new UsageError(
    `Name the tool to test, with --tool. ${lines.length > 0 ? `These look like readers:${lines.join("")}` : others}`,
  );
}

function printFile(text: string): number {
  const { data, error } = Recipe.safeParse(parseJson(text));
  if (error) throw new UsageError(`--print-file needs a recipe, as a failure prints it: ${issuesOf(error)}`);
  process.stdout.write(Buffer.from(textOf(data).bytes, "latin1"));
  return 0;
}

/** `rangecheck pages [options] [-- COMMAND]`. */
export async function pages(command: string[], options: PagesOptions): Promise<number> {
  if (options.printFile !== undefined) return printFile(options.printFile);
  const { data: flags, error } = PagesSettings.strip().safeParse(options);
  if (error) throw new UsageError(issuesOf(error));
  const { pages: file, sign } = (await loadConfig(options.config)) ?? {};
  const signer = await signerOf(options, sign);
  const displaced = command.length > 0 || flags.url ? { command: undefined, url: undefined, driver: undefined } : {};
  const settings: PagesConfig = {
    ...file,
    ...displaced,
    ...flags,
    ...(command.length > 0 && { command }),
    arg: { ...file?.arg, ...flags.arg },
  };
  const again = targetArguments(command, { config: options.config, ...flags });
  if (!settings.driver && settings.tool === undefined) return listReaders(settings, again, options.timeScale);
  const launches = settings.command !== undefined && !settings.driver;
  return runAndReport(
    { verb: "pages", targetArguments: again, launches, signer, open: (it) => PagingSubject.open(settings, it) },
    options,
  );
}
