import { UsageError } from "../../../reports/usage-error.ts";
import type { OpenOptions } from "../../engine/subject.ts";
import { drivenOrigin, type FileDriverSource } from "./driven.ts";
import { LaunchedOrigin } from "./launched.ts";
import type { Origin } from "./origin.ts";
import { folderOrigin, resourceOrigin } from "./running.ts";

/** Which file server to test. Give one of `command`, `url` and `driver`. */
export interface HttpConfig {
  /** The program to launch and its arguments, with `{root}` and `{port}` in them. It runs with no shell. */
  command?: string[];
  /** With `root`, where a running server has that folder. Without it, one resource to read. */
  url?: string;
  root?: string;
  driver?: FileDriverSource;
}

export async function openOrigin({ command, url, root, driver }: HttpConfig, options: OpenOptions): Promise<Origin> {
  if ([command, url, driver].filter(Boolean).length > 1)
    throw new UsageError("Give only one of a command to launch, a URL and a driver.");
  if (root !== undefined && url === undefined)
    throw new UsageError("--root goes with --url. A launched server gets a new folder, in place of {root}.");
  if (command) return LaunchedOrigin.open(command, options);
  if (url) return root === undefined ? resourceOrigin(url) : folderOrigin(url, root);
  if (driver) return drivenOrigin(driver, options.timeScale);
  throw new UsageError(
    "Name a server: `rangecheck http -- COMMAND` with {root} and {port} in it, --url, or an `http` section in the config.",
  );
}
