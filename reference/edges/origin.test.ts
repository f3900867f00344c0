import { request } from "undici";
import { expect, onTestFinished, test, vi } from "vitest";
import { served } from "../testing/served.ts";

async function statusFor(given: Record<string, string>) {
  const { url, token } = await served(1);
  const named = Object.entries(given).map(([name, value]) => [name, value.replace("PORT", new URL(url).port)]);
  const { statusCode, body } = await request(`${url}/mcp`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...Object.fromEntries(named),
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
  });
  await body.dump();
  return statusCode;
}

test.each([
  [{ origin: "http://other.example" }, 403],
  [{ origin: "http://localhost.other.example" }, 403],
  [{ origin: "null" }, 403],
  [{ host: "other.example:PORT" }, 403],
  [{ host: "other.example", origin: "http://other.example" }, 403],
  [{ host: "localhost:PORT", origin: "http://localhost:5173" }, 200],
  [{ host: "192.0.2.1:PORT" }, 200],
  [{ host: "proxy.example" }, 200],
])("/mcp answers %j with %i", async (headers, status) => {
  expect(await statusFor(headers)).toBe(status);
});

test("a host name that the user lists is let in", async () => {
  vi.stubEnv("RANGECHECK_ALLOWED_HOSTS", "a.example, Tools.example");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await statusFor({ host: "tools.example:PORT", origin: "https://a.example" })).toBe(200);
});
