import { UsageError } from "../../reports/usage-error.ts";
import type { ReadyLine } from "../../spec/schemas/control.ts";
import { httpDriver } from "../harness/http-driver.ts";
import { referenceCommand } from "../harness/reference-command.ts";
import type { Attachment } from "../harness/target.ts";
import type { TargetOptions } from "./options.ts";

export async function attachmentOf(
  command: string[],
  { url, controlUrl, restartCommand }: TargetOptions,
): Promise<Attachment> {
  const http = { transport: "http", connect: (endpoint?: ReadyLine) => httpDriver(endpoint as ReadyLine) };
  if (url === undefined && controlUrl === undefined) {
    if (restartCommand !== undefined)
      throw new UsageError("--restart-command goes with --url. A launched target is restarted by signals.");
    return { ...http, command: command.length > 0 ? command : referenceCommand("target") };
  }
  if (command.length > 0) throw new UsageError("Give either a command to launch or --url, not both.");
  if (url === undefined || controlUrl === undefined) throw new UsageError("--url and --control-url go together.");
  return { ...http, endpoint: { url, control_url: controlUrl }, restartCommand };
}

/** The arguments that name this target again. */
export function targetArguments(command: string[], { url, controlUrl, restartCommand }: TargetOptions): string[] {
  const flags = Object.entries({ "--url": url, "--control-url": controlUrl, "--restart-command": restartCommand });
  return [
    ...flags.flatMap(([flag, value]) => (value === undefined ? [] : [flag, value])),
    ...(command.length > 0 ? ["--", ...command] : []),
  ];
}
