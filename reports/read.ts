import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import type { z } from "zod";
import { fieldsOf, show } from "../spec/judges/finding.ts";
import { sha256 } from "./folder.ts";
import { messageOf } from "./usage-error.ts";

const MAX_FILE_BYTES = 256 * 2 ** 20;

/** Something in a run's folder is missing, or is not as the run wrote it. */
export class Unsound extends Error {}

export async function readRunFile(directory: string, name: string): Promise<Buffer> {
  const path = join(directory, name);
  try {
    const file = await stat(path);
    if (!file.isFile()) throw new Error("it is not a regular file");
    if (file.size > MAX_FILE_BYTES) throw new Error("it is larger than 256 MiB");
    return await readFile(path);
  } catch (error) {
    const missing = fieldsOf(error).code === "ENOENT";
    throw new Unsound(missing ? `${name} is missing.` : `${name} cannot be read: ${messageOf(error)}.`);
  }
}

/** Reads a file that `source` gives this SHA-256. */
export async function readHashedFile(directory: string, name: string, hash: string, source: string): Promise<Buffer> {
  const bytes = await readRunFile(directory, name);
  if (sha256(bytes) !== hash) throw new Unsound(`${name} was altered: its SHA-256 is not the one in ${source}.`);
  return bytes;
}

export function requireVersion(name: string, value: unknown, newest: number): void {
  const version = fieldsOf(value).schema_version;
  if (typeof version !== "number" || version > newest)
    throw new Unsound(`${name} has schema_version ${show(version)}, and this rangecheck reads up to ${newest}.`);
}

function jsonIn(name: string, bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch (error) {
    throw new Unsound(`${name} is not JSON: ${messageOf(error)}.`);
  }
}

function shaped<T>(name: string, value: unknown, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new Unsound(`${name} is malformed at ${issue?.path.join(".") || "its top"}: ${issue?.message}.`);
}

export const parseJsonFile = <T>(name: string, bytes: Buffer, schema: z.ZodType<T>): T =>
  shaped(name, jsonIn(name, bytes), schema);

/** Reads one of a run's JSON files. A schema takes every version up to `newest`. */
export function parseRunFile<T>(name: string, bytes: Buffer, schema: z.ZodType<T>, newest = 1): T {
  const value = jsonIn(name, bytes);
  requireVersion(name, value, newest);
  return shaped(name, value, schema);
}
