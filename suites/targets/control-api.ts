import { z } from "zod";
import { cut } from "../../spec/judges/finding.ts";
import { Description, Granted, Held, Retained } from "../../spec/schemas/control.ts";
import { ControlError, type Driver } from "./driver.ts";
import { HttpClient, type HttpRequest } from "./http.ts";

export type ControlApi = Omit<Driver, "call">;

/** The set-up half of a driver, over the control API of spec/target.md, with the capabilities that the target names. */
export async function controlApi(controlUrl: string): Promise<ControlApi> {
  const client = new HttpClient(controlUrl);

  async function ask<Schema extends z.ZodType>(request: HttpRequest, schema: Schema): Promise<z.infer<Schema>> {
    const { status, text, body } = await client.send(request);
    const wrong = (expected: string): ControlError =>
      new ControlError(
        `${request.method} ${request.path} on the control API: expected ${expected}, got status ${status} ${cut(text, 300)}`,
        status,
      );
    if (status < 200 || status > 299) throw wrong("a 2xx status");
    const { data, error } = schema.safeParse(body);
    if (error)
      throw wrong(
        `JSON with ${error.issues.map((it) => `${it.path.join(".") || "an object"} (${it.message})`).join(", ")}`,
      );
    return data;
  }
  const tell = async (method: HttpRequest["method"], path: string, body?: Uint8Array): Promise<void> => {
    await ask({ method, path, body, headers: body && { "content-type": "application/octet-stream" } }, z.unknown());
  };

  const describe = (): Promise<Description> => ask({ method: "GET", path: "/" }, Description);
  const { capabilities } = await describe();
  const optional: Pick<Driver, "hold" | "recreate" | "tamper"> = {
    hold: {
      begin: (id) => tell("PUT", `/holds/${id}`),
      count: async (id) => (await ask({ method: "GET", path: `/holds/${id}` }, Held)).held,
      end: (id) => tell("DELETE", `/holds/${id}`),
    },
    recreate: () => tell("POST", "/recreate"),
    tamper: (id, bytes) => tell(bytes ? "PUT" : "DELETE", `/artifacts/${id}/bytes`, bytes ?? undefined),
  };
  return {
    describe,
    grant: async (workspace, principal) =>
      (await ask({ method: "PUT", path: `/workspaces/${workspace}/grants/${principal}` }, Granted)).token,
    withdraw: (workspace, principal) => tell("DELETE", `/workspaces/${workspace}/grants/${principal}`),
    changePolicy: (workspace) => tell("POST", `/workspaces/${workspace}/policy`),
    retain(workspace, body, mediaType, keepSeconds) {
      const path = `/workspaces/${workspace}/artifacts${keepSeconds ? `?keep_seconds=${keepSeconds}` : ""}`;
      return ask({ method: "POST", path, body, headers: { "content-type": mediaType } }, Retained);
    },
    retainSlowly(workspace, body, byteLength) {
      const headers = { "content-type": "application/octet-stream", "content-length": String(byteLength) };
      return ask({ method: "POST", path: `/workspaces/${workspace}/artifacts`, body, headers }, Retained);
    },
    deleteArtifact: (workspace, id) => tell("DELETE", `/workspaces/${workspace}/artifacts/${id}`),
    ...Object.fromEntries(Object.entries(optional).filter(([name]) => capabilities.includes(name))),
    close: () => client.close(),
  };
}
