import { access, constants, lstat, mkdir, readFile, rmdir, unlink } from "node:fs/promises";
import { join } from "node:path";
import type { z } from "zod";
import type { Signer } from "./attestation.ts";
import { ATTESTATION, COVERAGE_LISTING, CoverageListing, FILES, isRunFileName, Manifest, sha256 } from "./folder.ts";
import { parseRunFile, readRunFile } from "./read.ts";
import { messageOf, UsageError } from "./usage-error.ts";
import { holdsAttestation } from "./verify-attestation.ts";

// A file is a run's own only if that run listed it, and it is still as the run wrote it. No other is ever removed.

const hashOf = (path: string): Promise<string | undefined> => readFile(path).then(sha256, () => undefined);

const listIn = <List>(directory: string, name: string, schema: z.ZodType<List>): Promise<List | undefined> =>
  readRunFile(directory, name)
    .then((bytes) => parseRunFile(name, bytes, schema, 2))
    .catch(() => undefined);

const removeIfEmpty = (folder: string): Promise<void> => rmdir(folder).catch(() => {});

/** Removes the coverage files of an earlier run. A project may keep others in that folder. */
export async function clearCoverage(directory: string): Promise<void> {
  const listing = await listIn(directory, COVERAGE_LISTING, CoverageListing);
  if (!listing) return;
  const { mtimeMs: listedAt } = await lstat(join(directory, COVERAGE_LISTING));
  await unlink(join(directory, COVERAGE_LISTING));
  // In this order a folder comes after what it holds.
  for (const name of ["", ...listing.names].sort().reverse()) {
    const path = join(directory, "coverage", name);
    const found = await lstat(path).catch(() => undefined);
    if (!found?.isFile()) await removeIfEmpty(path);
    else if (listing.sha256 ? listing.sha256[name] === (await hashOf(path)) : found.mtimeMs <= listedAt)
      await unlink(path);
  }
}

/** Removes what `writeReports` wrote for an earlier run. */
export async function clearResults(directory: string): Promise<void> {
  // No manifest lists it, so it is known by what it states.
  if (await holdsAttestation(directory)) await unlink(join(directory, ATTESTATION));
  const manifest = await listIn(directory, FILES.manifest, Manifest);
  if (!manifest?.sha256[FILES.report]) return;
  for (const [name, hash] of Object.entries(manifest.sha256)) {
    const path = join(directory, name);
    if (isRunFileName(name) && (await hashOf(path)) === hash) await unlink(path);
  }
  await unlink(join(directory, FILES.manifest));
  await removeIfEmpty(join(directory, "replays"));
}

/** Refuses to write over files that were left by the clearing. */
export async function requireFreeNames(directory: string, names: string[]): Promise<void> {
  const found = await Promise.all(
    names.map((name) =>
      lstat(join(directory, name)).then(
        () => [name],
        () => [],
      ),
    ),
  );
  const taken = found.flat();
  if (taken.length === 0) return;
  throw new UsageError(
    `Cannot write reports to ${directory}: it holds ${taken.join(", ")}, which no run of rangecheck left as they are. Choose another --out, or move them away.`,
  );
}

/** Makes the folder ready for a run: there, writable, and with nothing left of an earlier run. Other files stay. */
export async function clearReports(directory: string, signer?: Signer): Promise<void> {
  try {
    await mkdir(directory, { recursive: true });
    await access(directory, constants.W_OK);
    await clearResults(directory);
    await clearCoverage(directory);
  } catch (error) {
    throw new UsageError(`Cannot write reports to ${directory}: ${messageOf(error)}`);
  }
  await requireFreeNames(directory, [...Object.values(FILES), ...(signer ? [ATTESTATION] : [])]);
}
