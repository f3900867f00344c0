import { randomBytes } from "node:crypto";
import { linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { PostgresRecords } from "./postgres/records.ts";
import type { S3Blobs } from "./s3/blobs.ts";

const PEERS = "pg @aws-sdk/client-s3 @aws-sdk/lib-storage";

export interface ExternalOptions {
  /** `postgres://…`, and `RANGECHECK_DATABASE_URL` by default. `?schema=NAME` names another schema than `rangecheck`. */
  databaseUrl?: string;
  /** `s3://BUCKET/PREFIX`, and `RANGECHECK_BLOBS_URL` by default. */
  blobsUrl?: string;
}

export interface ExternalStorage {
  records: PostgresRecords;
  blobs: S3Blobs;
}

export const hasExternalUrl = (): boolean =>
  Boolean(process.env.RANGECHECK_DATABASE_URL || process.env.RANGECHECK_BLOBS_URL);

/** PostgreSQL and S3. With `testId`, it keeps to a schema and a prefix of that name, and touches nothing else. */
export async function openExternal(options: ExternalOptions = {}, testId?: string): Promise<ExternalStorage> {
  const { databaseUrl = process.env.RANGECHECK_DATABASE_URL ?? "", blobsUrl = process.env.RANGECHECK_BLOBS_URL ?? "" } =
    options;
  // The URL may hold a password, so no message quotes it.
  const [, query] = /^postgres(?:ql)?:\/\/[^?]*(.*)$/.exec(databaseUrl) ?? [];
  if (query === undefined)
    throw new Error("PostgreSQL and S3 go together: set RANGECHECK_DATABASE_URL to a postgres:// URL.");
  const [, bucket, path] = /^s3:\/\/([\w.-]+)(?:\/+(.*?)\/*)?$/.exec(blobsUrl) ?? [];
  if (!bucket) throw new Error("PostgreSQL and S3 go together: set RANGECHECK_BLOBS_URL to s3://BUCKET/PREFIX.");

  const [{ PostgresRecords }, { S3Blobs }] = await Promise.all([
    import("./postgres/records.ts"),
    import("./s3/blobs.ts"),
  ]).catch((error) => {
    throw error.code === "ERR_MODULE_NOT_FOUND"
      ? new Error(`For PostgreSQL and S3, run: npm install ${PEERS}`, { cause: error })
      : error;
  });
  const ownName = testId && `rangecheck_test_${testId}`;
  const blobs = new S3Blobs(bucket, [path, ownName].map((part) => (part ? `${part}/` : "")).join(""));
  const schema = ownName ?? new URLSearchParams(query).get("schema") ?? "rangecheck";
  try {
    await blobs.check().catch(failure(`The bucket ${bucket}`));
    return { blobs, records: await PostgresRecords.connect(databaseUrl, schema).catch(failure("The database")) };
  } catch (error) {
    blobs.close();
    throw error;
  }
}

/** The answer to a HEAD has no body, so the SDK's error has a status and no words. */
const failure =
  (what: string) =>
  (cause: Error & { code?: string; $metadata?: { httpStatusCode?: number } }): never => {
    const status = cause.$metadata?.httpStatusCode;
    throw new Error(`${what} cannot be used: ${status ? `it answers ${status}.` : cause.message || cause.code}`, {
      cause,
    });
  };

/** An id that lasts as long as a test's state directory keeps its contents, and that its replicas share. */
export function testIdOf(directory: string): string {
  const id = randomBytes(8).toString("hex");
  const [path, draft] = [join(directory, "external-id"), join(directory, `external-id.${id}`)];
  writeFileSync(draft, id);
  try {
    linkSync(draft, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    rmSync(draft);
  }
  return readFileSync(path, "utf8");
}
