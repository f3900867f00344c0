import { z } from "zod";
import { issuesOf, UsageError } from "../../reports/usage-error.ts";
import { fieldsOf } from "../../spec/judges/finding.ts";
import { SERVER_PROFILES } from "../../spec/requirements.ts";
import { ReadyLine } from "../../spec/schemas/control.ts";
import type { HttpConfig } from "../http/origins/index.ts";
import { type PagesConfig, PagesSettings } from "../paging/settings.ts";
import type { Driver } from "../targets/driver.ts";
import { loadConfigFile } from "./config-file.ts";

/** Which server to test, and how to speak to it. */
export interface Config {
  /** The program to launch and its arguments. It runs in the current folder, with no shell. */
  command?: string[];
  /** Further variables for `command`. */
  environment?: Record<string, string>;
  /** A server that is already running, in place of `command`. */
  url?: string;
  controlUrl?: string;
  /** A shell command that kills the server at `url` and starts it again. */
  restartCommand?: string;
  /** The default is "http". */
  transport?: "http" | "mcp";
  /** What the server claims. The default is all that can be tested. */
  profile?: (typeof SERVER_PROFILES)[number][];
  /** In place of `transport`. It is called after each start of `command`, or once where there is none. */
  driver?(endpoint: ReadyLine): Driver | Promise<Driver>;
  /** The reader that `rangecheck pages` tests. */
  pages?: PagesConfig;
  /** The file server that `rangecheck http` tests. No other command reads it. */
  http?: HttpConfig;
  /** The file of an Ed25519 key, with which `run`, `http` and `pages` sign their reports. */
  sign?: string;
}

const Command = z.array(z.string(), 'expected a list of words, such as ["python3", "server.py"]').min(1);

const HttpSettings = z
  .strictObject({
    command: Command,
    url: z.url({ protocol: /^https?$/ }),
    root: z.string().min(1),
    driver: z.custom<HttpConfig["driver"]>(
      (it) => typeof it === "function" || typeof fieldsOf(it).put === "function",
      "expected an object with put(name, bytes), or a function that returns one",
    ),
  })
  .partial();

const Settings = z
  .strictObject({
    command: Command,
    environment: z.record(z.string(), z.string()),
    url: ReadyLine.shape.url,
    controlUrl: ReadyLine.shape.control_url,
    restartCommand: z.string().min(1),
    transport: z.enum(["http", "mcp"]),
    profile: z.array(z.enum(SERVER_PROFILES)).min(1),
    pages: PagesSettings,
    driver: z.custom<Config["driver"]>((it) => typeof it === "function", "expected a function that returns a driver"),
    http: HttpSettings,
    sign: z.string().min(1),
  })
  .partial()
  .refine(({ driver, transport }) => !(driver && transport), "give either driver or transport, not both")
  .refine(({ command, url }) => !(command && url), "give either command or url, not both");

export function checkedConfig(config: unknown, source: string): Config {
  const { data, error } = Settings.safeParse(config);
  if (error) throw new UsageError(`${source} is not a valid config: ${issuesOf(error)}`);
  // In the order of the spec, and each once, as `--profile` gives them.
  return { ...data, profile: data.profile && SERVER_PROFILES.filter((it) => data.profile?.includes(it)) };
}

/** The named file's config, or else that of the current folder, or else nothing. */
export async function loadConfig(named?: string): Promise<Config | undefined> {
  const loaded = await loadConfigFile(named);
  return loaded && checkedConfig(loaded.exported, loaded.file);
}
