import { join } from "node:path";
import { FileBlobs } from "./files/blobs.ts";
import { SqliteRecords } from "./sqlite/records.ts";

export interface DirectoryStorage {
  records: SqliteRecords;
  blobs: FileBlobs;
}

/** The storage that needs no set-up: SQLite and files, in one state directory. */
export function openDirectory(directory: string): DirectoryStorage {
  const blobs = new FileBlobs(join(directory, "artifacts"));
  return { records: new SqliteRecords(directory), blobs };
}
