import { closeSync, openSync, statSync, truncateSync, utimesSync, writeFileSync, writeSync } from "node:fs";
import {
  CHANGING,
  contentsOf,
  EMPTY,
  FILES,
  PRECOMPRESSED,
  precompressed,
  recipeOf,
  type ServedFile,
  SPARSE,
  SPARSE_MARKS,
} from "../../../fixtures/generators/served-files.ts";
import { ReaderFolder } from "../../targets/reader-folder.ts";

/** Some servers, Apache for one, distrust the validators of a file that is less than a minute old. */
const PAST = "2024-03-09T15:04:05.678Z";
const TRIAL_HOLE_BYTES = 2 ** 22;

/** A new folder with all the files of a run. */
export class ServedFolder extends ReaderFolder {
  readonly hasSparse: boolean;

  constructor(root?: string) {
    super(root);
    for (const file of [...FILES, EMPTY, ...Object.values(CHANGING)]) this.put(file);
    const beside = `${PRECOMPRESSED.name}.gz`;
    this.write(beside, precompressed());
    this.hasSparse = this.writeSparse();
    for (const name of [beside, ...[...FILES, EMPTY, SPARSE].map((file) => file.name)])
      utimesSync(this.pathOf(name), new Date(PAST), new Date(PAST));
  }

  put(file: ServedFile): void {
    this.write(file.name, contentsOf(file).subarray(0, file.size));
  }

  /** On a file system without holes it would take 4 GiB, so a small hole is tried first. */
  private writeSparse(): boolean {
    this.write(SPARSE.name, (path) => {
      writeFileSync(path, "");
      truncateSync(path, TRIAL_HOLE_BYTES);
      if (statSync(path).blocks * 512 >= TRIAL_HOLE_BYTES / 2) return;
      const descriptor = openSync(path, "r+");
      for (const { at, mark } of SPARSE_MARKS) writeSync(descriptor, mark, at);
      closeSync(descriptor);
    });
    return statSync(this.pathOf(SPARSE.name)).size === SPARSE.size;
  }
}

/** Shell commands that make a file as a run has it, in a new folder `$root`. */
export function folderRecipe(file: ServedFile, makeFolder = "mktemp -d"): string[] {
  const isCompressed = file.name === PRECOMPRESSED.name;
  return [
    `root=$(${makeFolder}); chmod 755 "$root"; file="$root/${file.name}"`,
    ...recipeOf(file, '"$file"'),
    ...(file.version === undefined ? [`touch -d ${PAST} "$file"${isCompressed ? '; gzip -k "$file"' : ""}`] : []),
  ];
}
