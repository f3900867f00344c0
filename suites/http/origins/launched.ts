import { once } from "node:events";
import { connect } from "node:net";
import { basename } from "node:path";
import { quote } from "shell-quote";
import type { ServedFile } from "../../../fixtures/generators/served-files.ts";
import { freePorts } from "../../../fixtures/servers/ports.ts";
import { UsageError } from "../../../reports/usage-error.ts";
import { cut } from "../../../spec/judges/finding.ts";
import { poll } from "../../targets/clock.ts";
import { Launched } from "../../targets/launch.ts";
import { withPlaceholders } from "../../targets/reader-folder.ts";
import type { Address } from "../connection.ts";
import type { Crash, Origin, Staging } from "./origin.ts";
import { Secrets } from "./secrets.ts";
import { folderRecipe, ServedFolder } from "./served-folder.ts";

const START_MS = 30_000;
const STOP_MS = 2_000;
/** A server that binds `localhost` may get either. */
const LOOPBACK = ["127.0.0.1", "::1"];

async function listens(host: string, port: number): Promise<boolean> {
  const socket = connect({ host, port });
  const connected = await once(socket, "connect").then(
    // A connection to a free port can be given that very port, and so reach itself.
    () => socket.localPort !== port,
    () => false,
  );
  socket.destroy();
  return connected;
}

/** `rangecheck http -- COMMAND`. */
export class LaunchedOrigin implements Origin {
  readonly secrets = new Secrets();
  private readonly folder = new ServedFolder();
  readonly hasSparse = this.folder.hasSparse;
  private process?: Launched;
  private host = "";

  private constructor(
    private readonly command: string[],
    private readonly port: number,
    private readonly options: { timeScale: number; environment?: Record<string, string> },
  ) {}

  static async open(command: string[], options: LaunchedOrigin["options"]): Promise<LaunchedOrigin> {
    for (const [name, meaning] of Object.entries({ "{root}": "folder to serve", "{port}": "port to listen on" }))
      if (!command.some((word) => word.includes(name)))
        throw new UsageError(`The command has no ${name}. Put that where it takes the ${meaning}.`);
    const [port = 0] = await freePorts(1);
    const origin = new LaunchedOrigin(command, port, options);
    await origin.start().catch((error) => origin.close().then(() => Promise.reject(error)));
    return origin;
  }

  get name(): string {
    return cut(this.command.map((word) => (/\s/.test(word) ? "…" : basename(word))).join(" "), 80);
  }

  async addressOf({ name }: ServedFile): Promise<Address> {
    return { url: new URL(this.urlOf(name)), headers: {} };
  }

  async replace(file: ServedFile): Promise<void> {
    this.folder.put(file);
  }

  async revive(waitMs: number): Promise<Crash | undefined> {
    const ended = this.process;
    if (!(await poll(async () => !(await listens(this.host, this.port)), waitMs))) return undefined;
    await poll(() => ended?.ending, STOP_MS);
    const crash = { ending: ended?.ending ?? "stopped listening", log: this.log() };
    await ended?.stop("SIGKILL");
    await this.start();
    return crash;
  }

  log(): string {
    return this.process?.log() ?? "";
  }

  stage(file: ServedFile): Staging {
    const words = withPlaceholders(this.command, { port: `${this.port}` }).map((word) =>
      word
        .split("{root}")
        .map((piece) => piece && quote([piece]))
        .join('"$root"'),
    );
    const start = `${words.map((word) => word || "''").join(" ")} & server=$!`;
    const wait = `curl -sI -o /dev/null --retry 30 --retry-delay 1 --retry-connrefused '${this.urlOf(file.name)}'`;
    const url = `'${this.urlOf(file.name)}'`;
    return { before: [...folderRecipe(file), start, wait], url, after: ["kill $server"] };
  }

  async close(): Promise<void> {
    await this.process?.stop("SIGTERM", STOP_MS);
    await this.folder.remove();
  }

  private urlOf(name: string): string {
    return `http://${this.host.includes(":") ? `[${this.host}]` : this.host}:${this.port}/${name}`;
  }

  private async start(): Promise<void> {
    const command = withPlaceholders(this.command, { root: this.folder.path, port: `${this.port}` });
    const launched = new Launched(command, this.options.environment ?? {});
    this.process = launched;
    launched.ended.catch(() => {});
    const limitMs = START_MS * Math.max(this.options.timeScale, 1);
    const findHost = async (): Promise<string | undefined> => {
      for (const host of LOOPBACK) if (await listens(host, this.port)) return host;
      return undefined;
    };
    await poll(async () => launched.ending ?? (await findHost()), limitMs);
    if (launched.ending) await launched.ended;
    this.host = (await findHost()) ?? "";
    if (this.host) return;
    const what = launched.ending
      ? `${launched.ending} before it listened`
      : `did not listen within ${limitMs / 1000} s`;
    throw new UsageError(`The server ${what} on port ${this.port} of loopback.\n${launched.log()}`.trim());
  }
}
