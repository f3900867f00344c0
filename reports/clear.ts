import { access, constants, mkdir, readFile, rm, rmdir, unlink } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { RUN_FILE_NAMES } from "./folder.ts";
import { messageOf, UsageError } from "./usage-error.ts";

export const COVERAGE_LISTING = "coverage/rangecheck-files.json";

const Listing = z.object({
  schema_version: z.literal(1),
  names: z.array(z.string().refine((name) => !name.split(/[\\/]/).includes(".."))),
});

/** Removes a file, or a folder if it is empty. */
const removeIfPossible = (path: string): Promise<void> =>
  unlink(path)
    .catch(() => rmdir(path))
    .catch(() => {});

/** Removes the coverage files that an earlier run listed as its own. A project may keep others in that folder. */
export async function clearCoverage(directory: string): Promise<void> {
  const listing = await readFile(join(directory, COVERAGE_LISTING), "utf8")
    .then((text) => Listing.parse(JSON.parse(text)))
    .catch(() => undefined);
  if (!listing) return;
  await unlink(join(directory, COVERAGE_LISTING));
  // In this order a folder comes after what it holds.
  for (const name of ["", ...listing.names].sort().reverse()) await removeIfPossible(join(directory, "coverage", name));
}

/** Removes what `writeReports` writes. */
export async function clearResults(directory: string): Promise<void> {
  try {
    await mkdir(directory, { recursive: true });
    await access(directory, constants.W_OK);
    await Promise.all(RUN_FILE_NAMES.map((name) => rm(join(directory, name), { force: true })));
    await rmdir(join(directory, "replays")).catch(() => {});
  } catch (error) {
    throw new UsageError(`Cannot write reports to ${directory}: ${messageOf(error)}`);
  }
}

/** Makes the folder ready for a run: there, writable, and with nothing left of an earlier run. Other files stay. */
export async function clearReports(directory: string): Promise<void> {
  await clearResults(directory);
  await clearCoverage(directory);
}
