import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { collect, scratch } from "./served.ts";

const BIN = fileURLToPath(new URL("../../dist/reference/cli/bin.js", import.meta.url));

interface Options {
  env?: Record<string, string>;
  input?: Uint8Array | string;
  /** Writes past this many blocks of 512 bytes fail, as on a full disk. */
  fileBlocks?: number;
  /** Shell text that runs first, to set a limit or redirect a stream. */
  shell?: string;
}

/** A new user of `rangecheck-ref`, in an empty home directory. */
export function newUser() {
  const home = scratch();

  function start(args: string[], { env, fileBlocks, shell = ":" }: Options = {}) {
    const limited = `${shell}; ${fileBlocks ? `ulimit -f ${fileBlocks}; ` : ""}exec "$@"`;
    const child = spawn("/bin/sh", ["-c", limited, "sh", process.execPath, BIN, ...args], {
      cwd: home,
      env: { HOME: home, ...env },
    });
    const exited = once(child, "exit").then(([code]) => code);
    const kill = (signal: NodeJS.Signals = "SIGKILL") => {
      child.kill(signal);
      return exited;
    };
    onTestFinished(async () => void (await kill()));
    return { child, exited, kill };
  }

  async function run(args: string[], options: Options = {}) {
    const { child, exited } = start(args, options);
    child.stdin.end(options.input);
    const [code, out, err] = await Promise.all([exited, collect(child.stdout), collect(child.stderr)]);
    const bytes = Buffer.concat(out);
    return { code, bytes, stdout: bytes.toString().trim(), stderr: Buffer.concat(err).toString() };
  }

  /** Leaves the handle in handle.json. */
  async function put(bytes: Uint8Array) {
    const { stdout } = await run(["put", "-"], { input: bytes });
    writeFileSync(join(home, "handle.json"), stdout);
    return JSON.parse(stdout);
  }

  async function serve(port = "0", options: Options = {}) {
    const server = start(["serve", "--port", port], options);
    const [line] = await once(server.child.stdout, "data");
    const url = String(line).trim();
    return { ...server, url, port: new URL(url).port };
  }

  const at = (...names: string[]) => join(home, ...names);
  return { at, state: at(".local/state/rangecheck"), start, run, put, serve };
}
