import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import { TOOL_PATHS } from "../../spec/protocol.ts";
import { leaseTime } from "../core/lease-clock.ts";
import { scratch } from "./served.ts";

/**
 * A state directory that commit 13b3ea8 wrote, with what its server had answered. That server was killed during a read,
 * after a `fetch` that got only the first two of four pieces.
 */
export function releasedState() {
  const folder = scratch();
  execFileSync("tar", ["-xzf", fileURLToPath(new URL("state-0.1.0.tar.gz", import.meta.url)), "-C", folder]);
  const facts = JSON.parse(readFileSync(join(folder, "facts.json"), "utf8"));
  return { ...facts, directory: join(folder, "state"), text: "kept by the first release\n".repeat(1000) };
}

/** The server at `url`, in this process, has all that the released one had. */
export async function expectWhole(url: string, { now, token, withdrawn, handle, leases, events, text }) {
  const headers = (bearer: string) => ({ authorization: `Bearer ${bearer}` });
  const page = await (await fetch(`${url}/v1/executions/events?limit=200`, { headers: headers(token) })).json();
  const interrupted = { run_id: events.at(-1).run_id, error: expect.objectContaining({ code: "interrupted" }) };
  expect(page.data.items).toEqual([...events, expect.objectContaining(interrupted)]);

  // The leases are judged as at the moment of the kill.
  const then = now - leaseTime() + performance.now();
  const clock = vi.spyOn(performance, "now").mockReturnValue(then);
  onTestFinished(() => clock.mockRestore());
  const read = async (lease_id: string, bearer = token) => {
    const input = { schema_version: 1, lease_id, artifact_sha256: handle.artifact_sha256, offset: 0, length: 50 };
    const init = { method: "POST", headers: headers(bearer), body: JSON.stringify(input) };
    const { data, error } = await (await fetch(url + TOOL_PATHS.read_range, init)).json();
    return data ? atob(data.data_base64) : error.message;
  };
  expect(await read(leases.live)).toBe(text.slice(0, 50));
  expect(await read(leases.closed)).toContain("closed");
  expect(await read(leases.stale)).toContain("policy has changed");
  expect(await read(leases.live, withdrawn)).toContain("withdrawn");
}
