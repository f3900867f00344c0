import { UsageError } from "../../reports/usage-error.ts";
import type { ReadyLine } from "../../spec/schemas/control.ts";
import { DriverFault } from "../targets/driver.ts";
import { guardedDriver } from "../targets/guarded-driver.ts";
import { httpDriver } from "../targets/http-driver.ts";
import { referenceCommand } from "../targets/reference-command.ts";
import type { Attachment } from "../targets/target.ts";
import { type Config, loadConfig } from "./config.ts";
import type { TargetOptions } from "./options.ts";

const NO_ENDPOINT = new Proxy({} as ReadyLine, {
  get(_endpoint, field) {
    throw new DriverFault(`The driver reads ${String(field)}, but the config has neither command nor url.`);
  },
});

/** The config file with the flags laid over it. A flag also displaces the settings that cannot go with it. */
export async function configOf(command: string[], flags: TargetOptions): Promise<Config> {
  const file = await loadConfig(flags.config);
  const launched = command.length > 0;
  const attached = launched ? undefined : file;
  const url = flags.url ?? attached?.url;
  const config: Config = {
    command: launched ? command : url ? undefined : file?.command,
    environment: file?.environment,
    url,
    controlUrl: flags.controlUrl ?? attached?.controlUrl,
    restartCommand: flags.restartCommand ?? attached?.restartCommand,
    transport: flags.transport ?? file?.transport,
    driver: flags.transport ? undefined : file?.driver,
    profile: flags.profile ?? file?.profile,
    sign: file?.sign,
  };
  // A config that has lost its target must not turn green on the reference.
  return file || config.command || url ? config : { ...config, command: referenceCommand("target") };
}

function wayIn({ driver, transport = "http" }: Config): Pick<Attachment, "transport" | "connect"> {
  return {
    transport: driver ? "a driver" : transport,
    async connect(endpoint = NO_ENDPOINT) {
      if (driver) return guardedDriver(await driver(endpoint));
      return transport === "mcp"
        ? (await import("../targets/mcp/driver.ts")).mcpDriver(endpoint)
        : httpDriver(endpoint);
    },
  };
}

export function attachmentOf(config: Config): Attachment {
  const { command, environment, url, driver, restartCommand } = config;
  const { controlUrl = driver && url } = config;
  if (url === undefined && controlUrl === undefined) {
    if (restartCommand !== undefined)
      throw new UsageError("--restart-command goes with --url. A launched target is restarted by signals.");
    if (!command && !driver) throw new UsageError("The config names no target. Give it a command, a url or a driver.");
    return { ...wayIn(config), command, environment };
  }
  if (url === undefined || controlUrl === undefined) throw new UsageError("--url and --control-url go together.");
  if (command) throw new UsageError("Give either a command to launch or --url, not both.");
  return { ...wayIn(config), endpoint: { url, control_url: controlUrl }, restartCommand };
}

/** The arguments that name this target again. */
export function targetArguments(command: string[], options: TargetOptions): string[] {
  const flags = Object.entries({
    "--config": options.config,
    "--profile": options.profile?.join(),
    "--transport": options.transport,
    "--url": options.url,
    "--control-url": options.controlUrl,
    "--restart-command": options.restartCommand,
  });
  return [
    ...flags.flatMap(([flag, value]) => (value === undefined ? [] : [flag, value])),
    ...(command.length > 0 ? ["--", ...command] : []),
  ];
}
