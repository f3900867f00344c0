import { type Command, InvalidArgumentError, Option } from "commander";
import { SERVER_PROFILES } from "../../spec/requirements.ts";
import type { Config } from "./config.ts";

export const DEFAULT_OUT = "reports/latest";

const REPLAY_OUT = "reports/replay";

export const outOf = ({ out, replay }: Pick<QualifyOptions, "out" | "replay">): string =>
  out ?? (replay === undefined ? DEFAULT_OUT : REPLAY_OUT);

/** What every suite takes. */
export interface QualifyOptions {
  seed?: number;
  out?: string;
  only?: string;
  bail?: boolean;
  shard?: { index: number; count: number };
  baseline?: string;
  sign?: string;
  jobs?: number;
  timeScale: number;
  effort: number;
  shrink: boolean;
  replay?: string;
  verbose?: boolean;
}

/** Which server to attach, and how. */
export interface TargetOptions {
  config?: string;
  transport?: Config["transport"];
  profile?: Config["profile"];
  url?: string;
  controlUrl?: string;
  restartCommand?: string;
}

export type ServerOptions = { explore?: boolean } & QualifyOptions & TargetOptions & CoverageOptions;

export interface CoverageOptions {
  coverage?: boolean;
  coverageInclude?: string[];
  coverageLines?: number;
  coverageBranches?: number;
}

export const numberFrom =
  (least: number, most: number, kind: "whole number" | "number" = "number") =>
  (text: string): number => {
    const value = text.trim() === "" ? Number.NaN : Number(text);
    if (value >= least && value <= most && (kind === "number" || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`Expected a ${kind} from ${least} to ${most}.`);
  };

function shard(text: string): QualifyOptions["shard"] {
  const [, index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(text)?.map(Number) ?? [];
  if (index < 1 || index > count) throw new InvalidArgumentError("Expected I/N with I from 1 to N, such as 2/4.");
  return { index, count };
}

type Profile = NonNullable<Config["profile"]>[number];

function profiles(text: string): Profile[] {
  const known: Profile[] = [...SERVER_PROFILES];
  const names = text.split(",").map((name) => name.trim());
  if (names.some((name) => !known.includes(name as Profile)))
    throw new InvalidArgumentError(`Expected a list of ${known.join(", ")}.`);
  return known.filter((name) => names.includes(name));
}

const addPattern = (pattern: string, earlier?: string): string =>
  earlier === undefined ? pattern : `${earlier},${pattern}`;

export function url(text: string): string {
  if (/^https?:$/.test(URL.parse(text)?.protocol ?? "")) return text;
  throw new InvalidArgumentError("Expected a URL such as http://127.0.0.1:8080.");
}

function notBlank(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It is empty. Is a variable unset?");
  return text;
}

export const signOption = (): Option =>
  new Option("--sign <key.pem>", "write attestation.json, signed with this Ed25519 key").argParser(notBlank);

export const keyOption = (description: string): Option =>
  new Option("--key <public.pem>", description).argParser(notBlank);

export const withQualifyOptions = (command: Command): Command =>
  command
    .usage("[options] [-- COMMAND]")
    .argument("[command...]", "the command to test, after --")
    .option(
      "--seed <n>",
      "fixes the generated cases (default: a new one)",
      numberFrom(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER, "whole number"),
    )
    .option("--out <dir>", `where to write the reports (default: "${DEFAULT_OUT}")`)
    .option("--only <pattern>", "requirements to test: ids, parts of ids or globs, with commas between", addPattern)
    .option("--bail", "stop at the first failed must")
    .option("--shard <i/n>", "run one of n parts, for `rangecheck merge`", shard)
    .option("--baseline <file>", "waive the requirements that this file names")
    .addOption(signOption())
    .option(
      "--jobs <n>",
      "how many cases run at once, besides those that mostly wait",
      numberFrom(1, 256, "whole number"),
    )
    .option("--time-scale <x>", "stretch the harness's patience, for a slow target", numberFrom(0.05, 100), 1)
    .option(
      "--effort <x>",
      "scale the generated cases: 0.1 for a quick look, 10 for a soak",
      numberFrom(0.01, 10_000),
      1,
    )
    .option("--verbose", "print a line for each check, and every failure in full")
    .option("--no-shrink", "report failures as they were found")
    .addOption(new Option("--replay <file>", "run one saved failure again").conflicts(["only", "shard"]));

export const withTargetOptions = (command: Command): Command =>
  command
    .option("--config <file>", 'the config file, over which flags win (default: "rangecheck.config.ts")')
    .addOption(new Option("--transport <name>", "how calls are sent (default: http)").choices(["http", "mcp"]))
    .option(
      "--profile <list>",
      `what is claimed, of ${SERVER_PROFILES.join(", ")} (default: the first three where they can be tested, and what the target claims; a list of later ones adds to that)`,
      profiles,
    )
    .option("--url <url>", "attach to a server that is already running", url)
    .option("--control-url <url>", "that server's control API", url)
    .option("--restart-command <command>", "a shell command that kills that server and starts it again", notBlank);

export const withCoverageOptions = (command: Command): Command =>
  command
    .option("--coverage", "measure which lines of a Node target the suite exercises")
    .addOption(
      new Option("--coverage-include <glob>", "source files to measure; may be repeated")
        .argParser((glob, globs: string[] = []) => [...globs, glob])
        .implies({ coverage: true }),
    )
    .addOption(
      new Option("--coverage-lines <percent>", "fail below this share of lines")
        .argParser(numberFrom(0, 100))
        .implies({ coverage: true }),
    )
    .addOption(
      new Option("--coverage-branches <percent>", "fail below this share of branches")
        .argParser(numberFrom(0, 100))
        .implies({ coverage: true }),
    );
