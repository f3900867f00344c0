import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ReadyLine } from "../../spec/schemas/control.ts";
import { Lacking } from "../engine/check.ts";
import { temporaryDirectory } from "./cleanup.ts";
import { poll } from "./clock.ts";
import { HttpClient } from "./http.ts";
import { StopObserver } from "./stop-observer.ts";

/** A command that is still running this long after the drop is taken to be the new server itself. */
const FOREGROUND_AFTER_MS = 2_000;
/** How long after the command's end its effect may come. */
const DROP_WAIT_MS = 5_000;
const PROBE_MS = 1_000;

export async function answers(url: string): Promise<boolean> {
  const client = new HttpClient(url);
  const reply = client.send({ method: "GET", path: "/", signal: AbortSignal.timeout(PROBE_MS) });
  return reply
    .then(
      ({ status }) => status < 502,
      () => false,
    )
    .finally(() => client.close());
}

/** Restarts an attached target with the user's shell command, and returns once it is back. */
export async function restartByCommand(
  command: string,
  { url, control_url }: ReadyLine,
  limitMs: number,
): Promise<{ graceful: boolean }> {
  const observer = await StopObserver.begin(url);
  // One that is down may well be started again, but what it then remembers proves nothing of this command.
  const unobservable = observer.stopped;

  // The server that the command starts is the user's, and outlives this run: it must not write to a pipe of ours.
  const scratch = temporaryDirectory();
  const logPath = join(scratch.path, "log");
  const log = openSync(logPath, "w");
  const child = spawn(command, { shell: true, detached: true, stdio: ["ignore", log, log] });
  child.unref();
  closeSync(log);
  const ended = (): boolean => child.exitCode !== null || child.signalCode !== null;
  const failed = (): boolean => Boolean(child.exitCode);
  const failure = (what: string): Lacking => {
    const ending = child.exitCode ? `, and exited with code ${child.exitCode}` : "";
    return new Lacking(`--restart-command ${what}${ending}. ${readFileSync(logPath, "utf8").slice(-300)}`.trim());
  };
  try {
    await poll(() => observer.stopped || ended(), limitMs);
    await poll(() => observer.stopped, failed() ? PROBE_MS : DROP_WAIT_MS);
    await observer.end();
    if (!observer.stopped) throw failure("dropped no open connection, so it restarted nothing");
    await poll(ended, FOREGROUND_AFTER_MS);
    const back = async (): Promise<boolean> => (await answers(control_url)) && answers(url);
    if (!(await poll(back, limitMs))) throw failure(`did not bring the target back within ${limitMs / 1000} s`);
    if (failed()) throw failure("failed");
    if (unobservable) throw failure("cannot be seen to work, since the target kept no connection open before it");
    return { graceful: observer.graceful };
  } finally {
    await observer.end();
    scratch.remove();
  }
}
