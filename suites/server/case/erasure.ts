import { relative } from "node:path";
import { marked, SALT_BYTES } from "../../../fixtures/generators/binary.ts";
import { Late } from "../../engine/check.ts";
import { now, poll, sleepUntil } from "../../targets/clock.ts";
import { HistoryIndex } from "../model/history-index.ts";
import { lastNeeded } from "../model/retention.ts";
import type { Artifact } from "./artifact.ts";
import type { CaseContext } from "./context.ts";

export const UNSEEN = "the harness finds the bytes in no file while they are kept, so it cannot see them go";

export interface Marked {
  name: string;
  bytes: Buffer;
  /** Files outside the state directory that may hold them. */
  paths?: string[];
}

const markedOf = ({ name, bytes, path }: Artifact): Marked => ({ name, bytes, paths: path ? [path] : [] });

/** For each of these marked contents, the target's files that hold any part of them. */
export async function filesHolding(context: CaseContext, all: Marked[]): Promise<string[][]> {
  const salts = all.map(({ bytes }) => bytes.toString("hex", 0, SALT_BYTES));
  const paths = all.flatMap(({ paths = [] }) => paths);
  const found = await context.settings.markedFiles.find(salts, paths, context.target.stateDirectory, context.beganAt);
  return salts.map((salt) => found.get(salt) ?? []);
}

export const canSee = async (context: CaseContext, artifact: Artifact): Promise<boolean> =>
  (await filesHolding(context, [markedOf(artifact)])).flat().length > 0;

/** Waits until no file holds these contents, or their time for that is over. Gives the first that is still held. */
export async function stillHeld(context: CaseContext, all: Marked[], since: number): Promise<string | undefined> {
  const { settings, target, timeouts, signal } = context;
  let held = await filesHolding(context, all);
  // Only the files that held them are watched, and then all are looked at once more.
  const cleared = async (): Promise<boolean> => {
    const salts = all.map(({ bytes }) => bytes.toString("hex", 0, SALT_BYTES));
    if ([...(await settings.markedFiles.find(salts, held.flat())).values()].flat().length > 0) return false;
    held = await filesHolding(context, all);
    return held.flat().length === 0;
  };
  if (held.flat().length === 0 || (await poll(cleared, since + timeouts.promptlyMs - now(), signal))) return undefined;
  held = await filesHolding(context, all);
  const index = held.findIndex(({ length }) => length > 0);
  const [path] = held[index] ?? [];
  return path && `${all[index]?.name} in ${target.stateDirectory ? relative(target.stateDirectory, path) : path}`;
}

/** Of these marked artifacts, those that nothing needs by then, as the history shows, must leave the target's files. */
export async function expectErased(
  context: CaseContext,
  artifacts: Artifact[],
  neededAtMostMs = 0,
): Promise<Artifact[]> {
  const index = new HistoryIndex(context.history.operations);
  const due = artifacts.filter(
    ({ binary, sha256 }) => binary.marked && lastNeeded(index, sha256) <= now() + neededAtMostMs,
  );
  if (due.length === 0) return due;
  const actual = await stillHeld(
    context,
    due.map(markedOf),
    Math.max(...due.map(({ sha256 }) => lastNeeded(index, sha256))),
  );
  context.steps.add(`look for the bytes of ${due.map(({ name }) => name).join(", ")} in the target's files`);
  if (!actual) return due;
  const message = "an artifact's bytes are held for more than 5 s after its end";
  throw new Late({ requirement: "retention.erased", message, expected: "in no file", actual });
}

/** Waits until the server has had its turn at all that ended before: it has removed a later artifact, or 5 s are over. */
export async function awaitCollection(context: CaseContext): Promise<void> {
  const latest = await (await context.grant()).retain(marked(100), { keepSeconds: 1 });
  const { latestEnd = 0 } = latest.time ?? {};
  if (await canSee(context, latest)) await stillHeld(context, [markedOf(latest)], latestEnd);
  else await sleepUntil(now() + context.timeouts.promptlyMs, context.signal);
  context.steps.add("wait until the server has removed what has ended");
}
