import { expect, test } from "vitest";
import { collect, served } from "../testing/served.ts";
import { events, fetchTransport } from "./index.ts";

test("following has no gap or repeat, though every other answer is lost", async () => {
  const { url, token, peek, recorded } = await served();
  await Promise.all(Array.from({ length: 20 }, () => peek()));
  const stored = recorded().length;
  let requests = 0;
  async function transport(...request) {
    const answer = await fetchTransport(...request);
    if (requests++ % 2 === 0) throw new Error("dropped");
    return answer;
  }
  const seen = [];
  for await (const event of events({ url, token, transport, follow: true })) {
    if (seen.push(event) === stored) await peek();
    if (seen.length === recorded().length) break;
  }
  expect(seen.length).toBeGreaterThan(stored);
  expect(seen).toEqual(recorded());
});

test("following ends on a refusal, and on an abort", async () => {
  const { url, token } = await served();
  await expect(collect(events({ url, token: "wrong", follow: true }))).rejects.toMatchObject({
    code: "unauthenticated",
  });
  const signal = AbortSignal.timeout(1);
  await expect(collect(events({ url, token, follow: true, signal }))).rejects.toMatchObject({ name: "TimeoutError" });
});

test("a page that says has_more and brings nothing is an error", async () => {
  const text = JSON.stringify({ data: { items: [], has_more: true, next_cursor: 0 } });
  const stuck = events({ url: "", token: "", transport: async () => ({ status: 200, text }), patienceMs: 0 });
  await expect(collect(stuck)).rejects.toMatchObject({ code: "bad_answer" });
});
