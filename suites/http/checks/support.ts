import { type ServedFile, SMALL_TEXT } from "../../../fixtures/generators/served-files.ts";

/** The file for examples: the small text, or the one resource that there is. */
export const plainest = (files: ServedFile[]): ServedFile => files[0] ?? SMALL_TEXT;

/** The files within these sizes, or all of them if none is. */
export function sized(files: ServedFile[], least: number, most: number): ServedFile[] {
  const within = files.filter(({ size }) => size >= least && size <= most);
  return within.length > 0 ? within : files;
}

/** For checks whose subject is not the size, and whose answers may each be the whole file. */
export const modest = (files: ServedFile[], least = 1): ServedFile[] => sized(files, least, 140_000);
