import { createServer, type IncomingMessage, type Server } from "node:http";
import { VERSION } from "../../spec/installation.ts";
import type { Description, ReadyLine, Retained } from "../../spec/schemas/control.ts";
import { MAX_ARTIFACT_BYTES } from "../core/artifacts.ts";
import type { Core } from "../core/core.ts";
import { Refusal } from "../core/refusal.ts";
import type { Storage } from "../core/storage.ts";
import { openDirectory } from "../storage/directory.ts";
import { openExternal, testIdOf } from "../storage/external.ts";
import { FileBlobs } from "../storage/files/blobs.ts";
import { Holds } from "./holds.ts";
import { sendJson } from "./http.ts";
import { listen } from "./listen.ts";
import { checkOrigin } from "./origin.ts";
import { ReferenceServer } from "./server.ts";

const ID_IN_PATH = /[0-9a-f-]{36}/g;

/** The server that is under test, and its own way of letting callers in. */
export interface Tested {
  /** Where it serves the protocol. */
  url: string;
  name?: string;
  version?: string;
  /** Those that it claims beyond the assumed ones, `transfer` and `retention`, such as `power` if its tokens are synced too. */
  profiles?: string[];
  /** Gives a new bearer token. */
  grant(workspace: string, principal: string): string | Promise<string>;
  /** Ends all of the principal's tokens. */
  withdraw(workspace: string, principal: string): unknown;
}

/** The control API of spec/target.md, on a loopback port of its own. It takes no token, so it is for tests alone. */
export class Target {
  private readonly holds = new Holds();
  private server?: Server;

  constructor(
    private readonly core: Core,
    private readonly tested: Tested,
  ) {
    core.afterPass = (artifactId) => this.holds.wait(artifactId);
  }

  async start(): Promise<ReadyLine> {
    this.server = createServer((request, response) =>
      this.control(request).then(
        (answer) => sendJson(response, 200, JSON.stringify(answer ?? {})),
        (error) =>
          sendJson(
            response,
            (error instanceof Refusal && error.status) || 400,
            JSON.stringify({ error: String(error) }),
          ),
      ),
    );
    return { url: this.tested.url, control_url: await listen(this.server, 0) };
  }

  stop(): void {
    this.server?.close().closeAllConnections();
  }

  describe(): Description {
    const { name = "rangecheck-ref", version = VERSION, profiles = [] } = this.tested;
    const capabilities = ["hold", "recreate", "replicas", "copies"];
    if (!(this.core.storage.blobs instanceof FileBlobs)) capabilities.push("tamper");
    const claimed = [...new Set(["transfer", "retention", ...profiles])];
    return { name, version, max_artifact_bytes: MAX_ARTIFACT_BYTES, capabilities, profiles: claimed };
  }

  async retain(workspace: string, request: IncomingMessage): Promise<Retained> {
    const { blobs } = this.core.storage;
    const mediaType = request.headers["content-type"] ?? "application/octet-stream";
    const keep = new URLSearchParams(request.url?.split("?")[1]).get("keep_seconds");
    const keepSeconds = keep === null ? undefined : Number(keep);
    const { artifact_id } = await this.core.services.artifacts.retain(workspace, request, mediaType, keepSeconds);
    return { artifact_id, path: blobs instanceof FileBlobs ? blobs.path(artifact_id) : undefined };
  }

  async control(request: IncomingMessage): Promise<unknown> {
    checkOrigin(request);
    const { method } = request;
    const [url = ""] = request.url?.split("?") ?? [];
    const { records, blobs } = this.core.storage;
    const [id = "", second = ""] = url.match(ID_IN_PATH) ?? [];
    const routes: Record<string, () => unknown> = {
      "GET /": () => this.describe(),
      "PUT /workspaces/*/grants/*": async () => ({ token: await this.tested.grant(id, second) }),
      "DELETE /workspaces/*/grants/*": async () => void (await this.tested.withdraw(id, second)),
      "POST /workspaces/*/policy": () => records.changePolicy(id),
      "POST /workspaces/*/artifacts": () => this.retain(id, request),
      "DELETE /workspaces/*/artifacts/*": async () => void (await this.core.collector.delete(id, second)),
      "PUT /holds/*": () => this.holds.begin(id),
      "GET /holds/*": () => ({ held: this.holds.count(id) }),
      "DELETE /holds/*": () => this.holds.end(id),
      "POST /recreate": () => this.core.recreate(),
      ...(!(blobs instanceof FileBlobs) && {
        "PUT /artifacts/*/bytes": () => blobs.write(id, request),
        "DELETE /artifacts/*/bytes": () => blobs.remove(id),
      }),
    };
    const route = routes[`${method} ${url.replace(ID_IN_PATH, "*")}`];
    if (!route) throw new Error(`There is no control call ${method} ${url}.`);
    return route();
  }
}

export function targetDirectory(): string {
  const directory = process.env.RANGECHECK_STATE_DIR;
  if (!directory) throw new Error("RANGECHECK_STATE_DIR is not set. `rangecheck run` starts this command.");
  return directory;
}

/** Serves as spec/target.md says, until a signal ends the process. */
export async function runTarget(storage: Storage = openDirectory(targetDirectory())): Promise<void> {
  const server = new ReferenceServer(storage);
  // Exiting from a handler lets V8 write its coverage.
  process.once("SIGTERM", () => process.exit(0));
  const target = new Target(server.core, {
    url: await server.start(),
    profiles: storage.blobs instanceof FileBlobs ? ["power"] : [],
    grant: (workspace, principal) => server.services.access.grant(workspace, principal),
    withdraw: (workspace, principal) => storage.records.withdraw(workspace, principal),
  });
  console.log(JSON.stringify(await target.start()));
}

export async function runExternalTarget(): Promise<void> {
  await runTarget(await openExternal({}, testIdOf(targetDirectory())));
}
