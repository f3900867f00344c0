#!/usr/bin/env node
import { homedir } from "node:os";
import { join } from "node:path";
import { type Command, InvalidArgumentError, Option, program } from "commander";
import { fail } from "./terminal.ts";
import { duration, size } from "./units.ts";

// Each action imports what it needs, so that no command pays for loading another.

const wholeNumber =
  (least: number, most: number = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };

function path(text: string): string {
  if (text === "") throw new InvalidArgumentError("Give a path.");
  return text;
}

function workspace(text: string): string {
  if (text === "") throw new InvalidArgumentError("Give an id.");
  return text;
}

function command(name: string, description: string): Command {
  const usual = join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "rangecheck");
  const state = new Option("--state <dir>", "where everything is stored").env("RANGECHECK_STATE_DIR").default(usual);
  return program
    .command(name)
    .description(description)
    .addOption(state.argParser(path))
    .option("--workspace <id>", "an id of your own, to keep outputs and their readers apart", workspace)
    .hook("preAction", (it) => void it.setOptionValue("isStateNamed", it.getOptionValueSource("state") !== "default"));
}

function clientCommand(name: string, description: string): Command {
  return command(name, description)
    .addOption(new Option("--url <url>", "the server, if not the one serving --state").env("RANGECHECK_URL"))
    .option("--token-file <file>", "a file with the bearer token (or set RANGECHECK_TOKEN)");
}

program.name("rangecheck-ref").description("The reference server and client for checked range reads.");

command("put", "retain an output, and print its handle")
  .argument("<file>", "the output, or - for standard input")
  .option("--media-type <type>", "its media type", "application/octet-stream")
  .option("--keep <duration>", "how long to keep it, such as 15m or 7d (default: until it is removed)", duration)
  .action(async (file, options) => (await import("./server.ts")).put(file, options));

command("list", "print the retained outputs, one handle a line, the oldest first").action(async (options) =>
  (await import("./retention.ts")).list(options),
);

command("rm", "delete an output now, with the pieces that a fetch has kept of it")
  .argument("<handle>", "as for fetch, or an artifact_id")
  .action(async (handle, options) => (await import("./retention.ts")).remove(handle, options));

command("quota", "print or set how many bytes the workspace may hold")
  .argument("[size]", "such as 500MB or 10GiB, or none", size)
  .action(async (bytes, options) => (await import("./retention.ts")).quota(bytes, options));

command("serve", "serve the retained outputs on loopback, over HTTP, WebSocket and MCP")
  .option("--port <n>", "0 takes a free one", wholeNumber(0, 65_535), 8192)
  .action(async (options) => (await import("./server.ts")).serve(options));

command("mcp", "serve read_output and search_output to a model, on standard input and output").action(async (options) =>
  (await import("./mcp.ts")).serveMcp(options),
);

clientCommand("fetch", "download an artifact, or a range of it; run it again to resume")
  .argument("[handle]", "a file with what `put` printed, that JSON itself, or - for standard input")
  .addOption(
    new Option("-o, --output <file>", "a file to create, or - for standard output")
      .env("RANGECHECK_OUTPUT")
      .argParser(path),
  )
  .option("--offset <n>", "the first byte", wholeNumber(0), 0)
  .option("--length <n>", "how many bytes (default: to the end)", wholeNumber(0))
  .option("--no-transfer", "read in ranges, even where the server offers a transfer")
  .option("--in-flight <n>", "reads at once", wholeNumber(1, 4_096), 1_024)
  .option("--patience <seconds>", "how long to retry while nothing succeeds (default: 4)", wholeNumber(0))
  .addHelpText(
    "after",
    "\nWith no handle, it reads RANGECHECK_ARTIFACT_ID, RANGECHECK_ARTIFACT_SHA256 and RANGECHECK_BYTE_LENGTH.",
  )
  .action(async (handle, options) => (await import("./fetch.ts")).fetchArtifact(handle, options));

clientCommand("events", "print the ledger, one JSON event a line")
  .option("--after <cursor>", "only later events", wholeNumber(0), 0)
  .option("--run <id>", "only this run's own events")
  .option("--artifact <id>", "only the events that name this output: its artifact_id, or its handle")
  .option("-f, --follow", "go on with new events, across restarts of the server")
  .action(async (options) => (await import("./events.ts")).printEvents(options));

command("grant", "let a principal read, and print a new token for it")
  .argument("<principal>", "a lower-case UUID of your choice")
  .action(async (principal, options) => (await import("./server.ts")).grant(principal, options));

command("withdraw", "refuse all of a principal's tokens")
  .argument("<principal>", "the UUID that was granted")
  .action(async (principal, options) => (await import("./server.ts")).withdraw(principal, options));

command(
  "copy",
  "copy the state directory into RANGECHECK_DATABASE_URL and RANGECHECK_BLOBS_URL, and check the copy",
).action(async (options) => (await import("./copy.ts")).copy(options));

program
  .command("target")
  .description("serve with the control API, for `rangecheck run`")
  .option("--external", "keep the state in RANGECHECK_DATABASE_URL and RANGECHECK_BLOBS_URL, under a name of its own")
  .action(async ({ external }) => {
    const { runTarget, runExternalTarget } = await import("../edges/target.ts");
    await (external ? runExternalTarget() : runTarget());
  });

// A reader such as `head` may leave early, and has all that it wanted.
process.stdout.on("error", (error) => (error.code === "EPIPE" ? process.exit(0) : fail(error)));
await program.parseAsync().catch(fail);
