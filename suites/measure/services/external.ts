import { execFile } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { freePorts } from "../../../fixtures/servers/ports.ts";
import { BUCKET, CREDENTIALS, SEAWEED_PORTS, seaweed } from "../../../fixtures/signed-urls/s3.ts";
import { temporaryDirectory, undoneOnExit } from "../../targets/cleanup.ts";
import { Service } from "./service.ts";

const LOOK_MS = 200;
/** PostgreSQL refuses to run as root. */
const UNPRIVILEGED = process.getuid?.() === 0 ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];

/** A real PostgreSQL and a real S3 server, which live for one run. */
export interface ExternalServices {
  postgres: Service;
  s3: Service;
  /** What points the reference at them, and at nothing else. */
  environment: Record<string, string>;
  stop(): Promise<void>;
}

const succeed = ([program = "", ...args]: string[]): Promise<unknown> => promisify(execFile)(program, args);

async function startPostgres(folder: string, port: number): Promise<Service> {
  chmodSync(folder, 0o1777);
  const inFolder = ["env", "-C", folder, ...UNPRIVILEGED];
  await succeed([
    ...inFolder,
    "initdb",
    "-D",
    "data",
    "-U",
    "rangecheck",
    "-A",
    "trust",
    "-E",
    "UTF8",
    "--no-locale",
    "--no-sync",
  ]);
  const settings = {
    listen_addresses: "127.0.0.1",
    port,
    unix_socket_directories: "",
    max_connections: 300,
    // A killed server would leave shared memory behind, outside its folder.
    dynamic_shared_memory_type: "mmap",
  };
  const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  const isReady = (): Promise<boolean> =>
    delay(LOOK_MS).then(() => succeed(["pg_isready", "-h", "127.0.0.1", "-p", String(port)]).then(() => true));
  // The lock file of a killed server may name a process that has not been reaped yet.
  const command = ["sh", "-c", 'rm -f data/postmaster.pid; exec postgres -D data "$@"', "sh", ...flags];
  return new Service("PostgreSQL", [...inFolder, ...command], isReady).start();
}

function startSeaweed(folder: string, url: string, ports: number[]): Promise<Service> {
  const { name, args, files, litter = [], isReady } = seaweed(url, ports);
  for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text);
  undoneOnExit(() => {
    for (const path of litter) rmSync(path, { force: true });
  });
  return new Service("SeaweedFS", ["env", "-C", folder, name, ...args], () => delay(LOOK_MS).then(isReady)).start();
}

/** Needs `initdb`, `postgres`, `pg_isready` and `weed` on PATH. */
export async function startExternal(): Promise<ExternalServices> {
  const [port = 0, ...ports] = await freePorts(1 + SEAWEED_PORTS);
  const endpoint = `http://127.0.0.1:${ports[0]}`;
  const [ofPostgres, ofS3] = [temporaryDirectory(), temporaryDirectory()];
  const [postgres, s3] = await Promise.all([
    startPostgres(ofPostgres.path, port),
    startSeaweed(ofS3.path, endpoint, ports),
  ]);
  const environment = {
    RANGECHECK_DATABASE_URL: `postgres://rangecheck@127.0.0.1:${port}/postgres`,
    RANGECHECK_BLOBS_URL: `s3://${BUCKET}/retained`,
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_REGION: "us-east-1",
    AWS_ACCESS_KEY_ID: CREDENTIALS.accessKey,
    AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretKey,
    // Neither the user's own profile nor a cloud's metadata service is ever asked.
    AWS_PROFILE: "",
    AWS_SESSION_TOKEN: "",
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  };
  async function stop(): Promise<void> {
    await Promise.all([postgres.kill(), s3.kill()]);
    await Promise.all([ofPostgres.removeInParallel(), ofS3.removeInParallel()]);
  }
  return { postgres, s3, environment, stop };
}
