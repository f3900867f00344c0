import { expect, onTestFinished, test, vi } from "vitest";
import { Outputs } from "../index.ts";
import { newUser } from "../testing/command.ts";
import { expectWhole, releasedState } from "../testing/released.ts";
import { collect } from "../testing/served.ts";

async function serveReleased() {
  const state = releasedState();
  const outputs = new Outputs(state.directory);
  onTestFinished(() => outputs.close());
  return { state, url: await outputs.serve() };
}

test("the first release's state opens whole", async () => {
  const { url, state } = await serveReleased();
  await expectWhole(url, state);
});

test("what the first release retained has no time, and is there a century later", async () => {
  const state = releasedState();
  vi.setSystemTime(Date.now() + 100 * 366 * 86_400_000);
  onTestFinished(() => void vi.useRealTimers());
  const outputs = new Outputs(state.directory);
  onTestFinished(() => outputs.close());
  expect(await collect(outputs.list())).toMatchObject([{ ...state.handle, retained_at: null, expires_at: null }]);
  expect(Buffer.from(await outputs.read(state.handle)).toString()).toBe(state.text);
});

test.for([
  [[], { tool: "transfer", offsets: [16_384] }],
  [["--no-transfer"], { tool: "read_range", offsets: [16_384, 24_576] }],
])("a fetch that the first release began asks only for the pieces that it lacks: %j", async ([flags, asked]) => {
  const { url, state } = await serveReleased();
  const { token, handle, directory, events, text } = state;
  const args = ["fetch", JSON.stringify(handle), "--state", directory, "--url", url, ...flags];
  expect((await newUser().run(args, { env: { RANGECHECK_TOKEN: token } })).bytes.toString()).toBe(text);
  const later = `${url}/v1/executions/events?after=${events.at(-1).cursor}`;
  const { data } = await (await fetch(later, { headers: { authorization: `Bearer ${token}` } })).json();
  const done = data.items.filter(({ tool, stage }) => tool === asked.tool && stage === "completed");
  expect(done.map(({ offset }) => offset).sort()).toEqual(asked.offsets);
});
