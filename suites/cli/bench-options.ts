import { type Command, InvalidArgumentError, Option } from "commander";
import { numberFrom, type TargetOptions, withTargetOptions } from "./options.ts";

export interface BenchOptions extends TargetOptions {
  sizes: number[];
  inFlight: number[];
  seconds: number;
  out: string;
}

const UNITS: Record<string, number> = { KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

function size(text: string): number {
  const [, count, unit = ""] = /^\s*(\d+)\s*([KMG]iB)?\s*$/.exec(text) ?? [];
  const bytes = Number(count) * (UNITS[unit] ?? 1);
  if (bytes >= 1 && bytes <= 2 ** 30) return bytes;
  throw new InvalidArgumentError("Expected sizes from 1 byte to 1GiB, such as 5000,64KiB,16MiB.");
}

function list(flags: string, description: string, item: (text: string) => number, usual: string): Option {
  const parse = (text: string): number[] => text.split(",").map((part) => item(part));
  return new Option(flags, description).argParser(parse).default(parse(usual), usual);
}

export const withBenchOptions = (command: Command): Command =>
  withTargetOptions(command)
    .usage("[options] [-- COMMAND]")
    .argument("[command...]", "the command to measure, after --")
    .addOption(list("--sizes <list>", "the artifacts' sizes", size, "64KiB,1MiB,16MiB,64MiB"))
    .addOption(list("--in-flight <list>", "reads at once", numberFrom(1, 4_096, "whole number"), "16,64,256,1024"))
    .option("--seconds <n>", "the time for each figure; a longer download is estimated", numberFrom(0.05, 120), 3)
    .option("--out <dir>", "where to write bench.json", "reports/bench");
