import { createServer, type IncomingMessage } from "node:http";
import { VERSION } from "../../spec/installation.ts";
import type { Description, ReadyLine, Retained } from "../../spec/schemas/control.ts";
import { MAX_ARTIFACT_BYTES } from "../core/artifacts.ts";
import { Refusal } from "../core/refusal.ts";
import { Holds } from "./holds.ts";
import { sendJson } from "./http.ts";
import { listen } from "./listen.ts";
import { checkOrigin } from "./origin.ts";
import { ReferenceServer } from "./server.ts";

const ID_IN_PATH = /[0-9a-f-]{36}/g;

/** The server with the control API beside it. That API takes no token, so this is for tests alone. */
export class Target {
  readonly holds = new Holds();
  readonly server: ReferenceServer;

  constructor(stateDirectory: string) {
    this.server = new ReferenceServer(stateDirectory, (artifactId) => this.holds.wait(artifactId));
  }

  async start(): Promise<ReadyLine> {
    const control = createServer((request, response) =>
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
    return { url: await this.server.start(), control_url: await listen(control, 0) };
  }

  describe(): Description {
    return {
      name: "rangecheck-ref",
      version: VERSION,
      max_artifact_bytes: MAX_ARTIFACT_BYTES,
      capabilities: ["hold", "recreate", "replicas", "copies"],
    };
  }

  async retain(workspace: string, request: IncomingMessage): Promise<Retained> {
    const { artifacts } = this.server.services;
    const mediaType = request.headers["content-type"] ?? "application/octet-stream";
    const { artifact_id } = await artifacts.retain(workspace, request, mediaType);
    return { artifact_id, path: artifacts.path(artifact_id) };
  }

  async control(request: IncomingMessage): Promise<unknown> {
    checkOrigin(request);
    const { method, url = "" } = request;
    const { access } = this.server.services;
    const [id = "", principal = ""] = url.match(ID_IN_PATH) ?? [];
    const routes: Record<string, () => unknown> = {
      "GET /": () => this.describe(),
      "PUT /workspaces/*/grants/*": async () => ({ token: await access.grant(id, principal) }),
      "DELETE /workspaces/*/grants/*": () => access.withdraw(id, principal),
      "POST /workspaces/*/policy": () => access.changePolicy(id),
      "POST /workspaces/*/artifacts": () => this.retain(id, request),
      "PUT /holds/*": () => this.holds.begin(id),
      "GET /holds/*": () => ({ held: this.holds.count(id) }),
      "DELETE /holds/*": () => this.holds.end(id),
      "POST /recreate": () => this.server.recreate(),
    };
    const route = routes[`${method} ${url.replace(ID_IN_PATH, "*")}`];
    if (!route) throw new Error(`There is no control call ${method} ${url}.`);
    return route();
  }
}

/** Serves as spec/target.md says, until a signal ends the process. */
export async function runTarget(): Promise<void> {
  const stateDirectory = process.env.RANGECHECK_STATE_DIR;
  if (!stateDirectory) throw new Error("RANGECHECK_STATE_DIR is not set. `rangecheck run` starts this command.");
  const target = new Target(stateDirectory);
  // Exiting from a handler lets V8 write its coverage.
  process.once("SIGTERM", () => process.exit(0));
  console.log(JSON.stringify(await target.start()));
}
