import { type Command, InvalidArgumentError, Option } from "commander";
import { WINDOW_KINDS } from "../../spec/judges/paging/window.ts";
import { numberFrom, url } from "./options.ts";

function addArgument(text: string, earlier: Record<string, unknown> = {}): Record<string, unknown> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Expected NAME=VALUE.");
  try {
    return { ...earlier, [name]: JSON.parse(value) };
  } catch {
    return { ...earlier, [name]: value };
  }
}

const oneOf = (flags: string, meaning: string, choices: readonly string[]): Option =>
  new Option(flags, meaning).choices(choices);

export const withPagesOptions = (command: Command): Command =>
  command
    .option("--tool <name>", "the one tool to call; without it, those that look like readers are listed")
    .option("--url <url>", "an MCP server that is already running, over Streamable HTTP", url)
    .option("--root <dir>", "a folder that it can read, in which a new one is made")
    .option("--config <file>", 'the config file, over which flags win (default: "rangecheck.config.ts")')
    .addOption(oneOf("--era <era>", "the era of MCP (default: the first that it offers)", ["old", "new"]))
    .option("--arg <name=value>", "a further argument for each call, as JSON or text; may be repeated", addArgument)
    .option("--path-arg <name>", "the argument that names the file")
    .addOption(oneOf("--path-form <form>", "how it names the file", ["absolute", "relative", "rooted", "file", "http"]))
    .option("--extension <ending>", 'of the generated files (default: ".txt")')
    .addOption(oneOf("--window <kind>", "test this kind of window alone", WINDOW_KINDS))
    .option("--start-arg <name>", "the argument for a start or a page's number")
    .option("--count-arg <name>", "the argument for a count, a head, a tail or a page's size")
    .option("--end-arg <name>", "the argument for an end")
    .option("--cursor-arg <name>", "the argument for a cursor")
    .addOption(oneOf("--unit <unit>", "what it counts", ["lines", "characters", "bytes"]))
    .option("--base <n>", "whether positions count from 0 or 1", numberFrom(0, 1, "whole number"))
    .addOption(oneOf("--end <kind>", "whether an end names the last unit", ["inclusive", "exclusive"]))
    .option("--print-file <recipe>", "print the file of a failure's recipe, and test nothing");
