import { once } from "node:events";
import { copyFileSync } from "node:fs";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { Driver } from "../../targets/driver.ts";

/** A hook, a capability, a command or a driver's method that does not do what it claims. */
export interface HookFault {
  name: string;
  /** What rests on it, and must not simply pass. */
  exposes: RequirementId;
  /** Mutants and variants of the server behind it. */
  server?: string[];
  /** The server runs in a container, which the harness attaches to by its URLs. */
  attached?: boolean;
  /** `pid` is the container's. */
  restartCommand?(pid: number): string;
  /** The launched command only prints the URLs of the container. */
  announced?: boolean;
  /** Methods in place of those of the HTTP driver. */
  driver?(real: Driver): Partial<Driver>;
  /** The fault cannot make a result wrong, and the run only has to say this. */
  says?: string;
}

const nothing = async (): Promise<void> => {};
const TAMPERED = ["tamper-without-path"];

/** Keeps calls waiting before they reach the server at all. */
function holdAtTheTop(real: Driver): Partial<Driver> {
  const artifactOfLease = new Map<unknown, unknown>();
  const holds = new Map<unknown, { released: AbortController; count: number }>();
  return {
    hold: {
      begin: async (id) => void holds.set(id, { released: new AbortController(), count: 0 }),
      count: async (id) => holds.get(id)?.count ?? 0,
      end: async (id) => holds.get(id)?.released.abort(),
    },
    async call(call) {
      const { lease_id, artifact_id = artifactOfLease.get(lease_id) } = call.input;
      artifactOfLease.set(lease_id, artifact_id);
      const hold = holds.get(artifact_id);
      if (hold && !hold.released.signal.aborted && ["read_range", "peek"].includes(call.tool)) {
        hold.count += 1;
        await once(hold.released.signal, "abort");
      }
      return real.call(call);
    },
  };
}

export const HOOK_FAULTS: HookFault[] = [
  { name: "hold-at-the-top", exposes: "recheck.close", server: ["no-recheck-of-close"], driver: holdAtTheTop },
  {
    name: "hold-at-the-top-of-a-container",
    exposes: "recheck.grant",
    server: TAMPERED,
    attached: true,
    driver: holdAtTheTop,
  },
  {
    name: "hold-only-counts",
    exposes: "recheck.close",
    attached: true,
    driver: () => ({ hold: { begin: nothing, count: async () => 1, end: nothing } }),
  },
  {
    name: "hold-never-counts",
    exposes: "recheck.policy",
    server: ["no-recheck-of-policy"],
    driver: ({ hold }) => ({ hold: hold && { ...hold, count: async () => 0 } }),
  },
  {
    name: "hold-that-cannot-be-probed",
    exposes: "recheck.close",
    server: TAMPERED,
    driver: (real) => ({ ...holdAtTheTop(real), tamper: undefined }),
  },
  { name: "recreate-does-nothing", exposes: "durable.leases", attached: true, driver: () => ({ recreate: nothing }) },
  { name: "restart-does-nothing", exposes: "crash.state", attached: true, driver: () => ({ restart: nothing }) },
  {
    name: "restart-command-is-mistyped",
    exposes: "crash.state",
    attached: true,
    restartCommand: () => "dockr restart server",
  },
  { name: "restart-command-only-waits", exposes: "crash.state", attached: true, restartCommand: () => "sleep 1" },
  {
    name: "restart-command-fails",
    exposes: "crash.state",
    attached: true,
    restartCommand: (pid) => `kill -USR2 ${pid}; false`,
  },
  {
    name: "restart-command-is-graceful",
    exposes: "crash.state",
    attached: true,
    restartCommand: (pid) => `kill -HUP ${pid}`,
  },
  { name: "command-only-announces-a-server", exposes: "crash.events", announced: true },
  { name: "counts-of-an-unseen-pass", exposes: "pass.blocks", attached: true },
  {
    name: "tamper-does-nothing",
    exposes: "integrity.inside-range",
    server: TAMPERED,
    driver: () => ({ tamper: nothing }),
  },
  {
    name: "tamper-spoils-every-byte",
    exposes: "integrity.outside-range",
    server: TAMPERED,
    driver: (real) => ({ tamper: async (id, bytes) => real.tamper?.(id, bytes?.map((byte) => ~byte) ?? null) }),
  },
  {
    name: "path-is-of-a-copy",
    exposes: "integrity.inside-range",
    driver: (real) => ({
      async retain(...args) {
        const { artifact_id, path } = await real.retain(...args);
        copyFileSync(String(path), `${path}.copy`);
        return { artifact_id, path: `${path}.copy` };
      },
    }),
  },
  { name: "withdraw-does-nothing", exposes: "access.withdrawn", driver: () => ({ withdraw: nothing }) },
  { name: "change-of-policy-does-nothing", exposes: "access.policy", driver: () => ({ changePolicy: nothing }) },
  {
    name: "grant-ignores-the-principal",
    exposes: "scope.lease",
    driver: (real) => ({ grant: (workspace) => real.grant(workspace, workspace) }),
  },
  {
    name: "describe-overstates-the-limit",
    exposes: "read.sizes",
    server: ["smallest-artifact-limit"],
    driver: (real) => ({ describe: async () => ({ ...(await real.describe()), max_artifact_bytes: 2 ** 30 }) }),
  },
  {
    name: "call-tidies-the-input",
    exposes: "input.bounds",
    driver: (real) => ({ call: (call) => real.call({ ...call, input: { ...call.input, schema_version: 1 } }) }),
  },
  {
    name: "tools-lack-peek",
    exposes: "peek.result",
    driver: () => ({ tools: ["open_read", "read_range", "close_read"] }),
  },
  {
    name: "post-strips-white-space",
    exposes: "input.size",
    driver: ({ post }) => ({
      post: post && ((call, body) => post(call, { ...body, bytes: body.bytes.filter((byte) => byte !== 0x20) })),
    }),
  },
  {
    name: "page-drops-the-limit",
    exposes: "page.query",
    driver: ({ page }) => ({ page: page && ((token, { limit: _, ...query }, runId) => page(token, query, runId)) }),
  },
  {
    name: "stream-alters-its-events",
    exposes: "stream.replay",
    driver: ({ stream }) => ({
      stream:
        stream &&
        (({ frame, closed }, runId) =>
          stream({ frame: (text) => frame(text.replace('"started"', '"updated"')), closed }, runId)),
    }),
  },
  {
    name: "close-throws",
    exposes: "read.pin",
    says: "The driver's close threw",
    driver: () => ({ close: () => Promise.reject(new Error("no such handle")) }),
  },
  { name: "replicas-keep-their-own-state", exposes: "replicas.one-target", server: ["each-process-has-its-own-state"] },
  { name: "copies-cannot-start", exposes: "crash.state", server: ["no-second-process"] },
];
