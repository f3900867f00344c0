#!/usr/bin/env node
import { Command, CommanderError, Option } from "commander";
import { plain, withoutPasswords } from "../../reports/text.ts";
import { UsageError } from "../../reports/usage-error.ts";
import { VERSION } from "../../spec/installation.ts";
import { exitOnSignals, undoAll } from "../targets/cleanup.ts";
import { DriverFault } from "../targets/driver.ts";
import { shortageIn } from "../targets/shortage.ts";
import { withBenchOptions } from "./bench-options.ts";
import {
  DEFAULT_OUT,
  keyOption,
  signOption,
  withCoverageOptions,
  withQualifyOptions,
  withTargetOptions,
} from "./options.ts";
import { withPagesOptions } from "./pages-options.ts";

const EXIT_USAGE = 2;

function causeOf(error: unknown): string {
  if (error instanceof UsageError || error instanceof DriverFault) return error.message;
  return shortageIn(error)?.message ?? `a fault in rangecheck itself: ${(error as Error)?.stack ?? error}`;
}

let failed = false;

/** Exiting runs the hooks that stop targets and remove temporary files. */
async function fail(error: unknown): Promise<void> {
  if (error instanceof CommanderError && error.exitCode === 0) process.exit(0);
  // What is still under way fails too, once its target is gone.
  if (failed) return;
  failed = true;
  if (!(error instanceof CommanderError)) console.error(plain(withoutPasswords(`rangecheck: ${causeOf(error)}`)));
  undoAll();
  await import("./stale-reports.ts")
    .then(({ clearStaleReports }) => clearStaleReports(process.argv.slice(2)))
    .finally(() => process.exit(EXIT_USAGE));
}

process.on("uncaughtException", fail);
exitOnSignals();
// A reader such as `head` may leave early, which changes no verdict.
process.stdout.on("error", () => {});

/** Ends the process once its output is out, whatever a target's driver has left open. */
function finish(code: number): void {
  if (failed) return;
  process.exitCode = code;
  process.stdout.write("", () => process.exit());
}

const program = new Command("rangecheck")
  .description("Tests HTTP file servers, reading tools, and servers and clients of checked range reads.")
  .version(VERSION)
  .showHelpAfterError("Run it with --help for the usage.")
  .configureOutput({ outputError: (text, write) => write(plain(withoutPasswords(text))) })
  .hook("preAction", (_program, { args }) => {
    // With no command, some verbs test the reference. An unset variable must not choose that.
    if (process.argv.includes("--") && !args[0]?.trim())
      throw new UsageError("There is no command after --. Is a variable unset?");
  })
  .exitOverride();

// Each command is loaded when it is run, which keeps --help quick.
withCoverageOptions(withTargetOptions(withQualifyOptions(program.command("run"))))
  .addOption(new Option("--explore", "run the explorer's generated programs, and no other check").conflicts("replay"))
  .description("qualify a server; with no target and no config file, the reference")
  .action(async (command, options) => finish(await (await import("./run.ts")).run(command, options)));

withTargetOptions(program.command("init"))
  .description("write rangecheck.config.ts for a server")
  .usage("[options] [-- COMMAND]")
  .argument("[command...]", "the command that starts it, after --")
  .action(async (command, options) => finish(await (await import("./init.ts")).init(command, options)));

program
  .command("list")
  .description("show the requirements and their checks")
  .option("--json", "as JSON, with each requirement's text")
  .action(async (options) => finish((await import("./list.ts")).list(options)));

program
  .command("explain")
  .description("show what a requirement asks, and which checks test it")
  .argument("<id>", "a requirement, or a check")
  .action(async (id) => finish((await import("./explain.ts")).explain(id)));

withBenchOptions(program.command("bench"))
  .description("measure a server's reads and downloads; with no target, the reference")
  .action(async (command, options) => finish(await (await import("./bench.ts")).bench(command, options)));

withQualifyOptions(program.command("client"))
  .description("qualify a client; with no command, the reference")
  .action(async (command, options) => finish(await (await import("./client.ts")).client(command, options)));

withCoverageOptions(withQualifyOptions(program.command("http")))
  .description("test any HTTP file server's ranges; COMMAND takes {root} and {port}")
  .option("--url <url>", "a server that is already running: its base with --root, or else one resource to read")
  .option("--root <dir>", "the folder that the server has at --url, in which a new one is made")
  .option("--config <file>", 'the config file, over which flags win (default: "rangecheck.config.ts")')
  .action(async (command, options) => finish(await (await import("./http.ts")).http(command, options)));

withPagesOptions(withCoverageOptions(withQualifyOptions(program.command("pages"))))
  .description("test any tool that reads a part of a file; COMMAND starts an MCP server, and takes {root}")
  .action(async (command, options) => finish(await (await import("./pages.ts")).pages(command, options)));

program
  .command("verify")
  .description("recheck a run's retained evidence offline")
  .argument("<dir>", "the run's folder")
  .addOption(keyOption("also require that this key has signed the folder"))
  .action(async (directory, options) => finish(await (await import("./verify.ts")).verify(directory, options)));

program
  .command("diff")
  .description("show what newly fails, what was mended and what is no longer tested")
  .argument("<old>", "the earlier run's folder")
  .argument("<new>", "the later run's folder")
  .option("--markdown", "as Markdown, for a pull request")
  .action(async (before, after, options) => finish(await (await import("./diff.ts")).diff(before, after, options)));

program
  .command("merge")
  .description("join the shards of a run into one verdict")
  .argument("<dirs...>", "each shard's folder")
  .option("--out <dir>", "where to write the reports", DEFAULT_OUT)
  .option("--baseline <file>", "waivers, in place of those that the shards ran with")
  .addOption(signOption())
  .addOption(keyOption("require that this key has signed every shard"))
  .action(async (directories, options) => finish(await (await import("./merge.ts")).merge(directories, options)));

program
  .command("baseline")
  .description("write a baseline that waives what a run failed or left untested")
  .argument("[dir]", "the run's folder", DEFAULT_OUT)
  .option("--baseline <file>", "the file to write or update", "rangecheck-baseline.yaml")
  .action(async (directory, options) => finish(await (await import("./baseline.ts")).baseline(directory, options)));

await program.parseAsync().catch(fail);
