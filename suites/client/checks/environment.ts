import fc from "fast-check";
import type { Fault as ScriptedFault } from "../../../fixtures/msw/index.ts";
import { CLIENT_SILENCE_MS } from "../../../spec/limits.ts";
import { Inconclusive, Lacking, Overdue } from "../../engine/check.ts";
import type { Fault } from "../../targets/environment/fault.ts";
import { descriptorLimit, fileSizeLimit, noDescriptors } from "../../targets/environment/limits.ts";
import { lackOf } from "../../targets/environment/means.ts";
import { otherFileSystem } from "../../targets/environment/state-files.ts";
import { property } from "../check.ts";
import type { ClientContext, RunSettings } from "../context.ts";
import { expectFinished } from "../expect.ts";
import { showEnd } from "../run.ts";
import { watchOutputAppear } from "./output.ts";
import { anySize, MIDWAY, SIZE } from "./shapes.ts";

const DAY_SECONDS = 86_400;
const SILENCE_EFFORT = 2;
/** For a client whose own limit is the spec's. */
const SILENCE_MARGIN_MS = 3_000;

/** Runs the client under each fault until one stops it. The context judges what it leaves. Then it gets room to finish. */
export async function stopAndRerun(context: ClientContext, faults: Fault[]): Promise<void> {
  for (const fault of faults) {
    if ((await context.runUnder(fault)).code !== 0)
      return expectFinished(await context.run(), "it did not finish once the limit was gone", "client.finishes");
    context.forget();
  }
  throw new Lacking("the limit was not seen to stop the client");
}

export const silenceLack = ({ effort }: RunSettings): string | undefined =>
  effort < SILENCE_EFFORT ? `that can take a minute or two, so it runs from --effort ${SILENCE_EFFORT} on` : undefined;

export async function meetSilence(context: ClientContext, fault: ScriptedFault): Promise<void> {
  const limitMs = context.stretched(CLIENT_SILENCE_MS) + SILENCE_MARGIN_MS;
  const silent = (): (typeof context.server.calls)[number] | undefined => context.server.calls.find((it) => it.fault);
  const askedAgain = (): boolean => {
    const { tool, range, askedAt = Infinity } = silent() ?? {};
    const overlaps = ({ offset = 0, length = 0 } = {}): boolean =>
      !range || (offset < range.offset + range.length && range.offset < offset + length);
    return context.server.calls.some(
      (it) => it.askedAt > askedAt && (tool === "transfer" ? it.range : it.tool === tool) && overlaps(it.range),
    );
  };
  const isOver = (): boolean => askedAgain() || performance.now() > (silent()?.askedAt ?? Infinity) + limitMs;
  const run = await context.run({ faults: [fault] }, isOver, 2 * limitMs);
  if (!silent()) throw new Inconclusive(`the client never met the silence: ${showEnd(run)}`);
  if (!run.killed || askedAgain()) return;
  throw new Overdue({
    message: `it went on waiting ${fault.kind === "silence" ? "for an answer" : "for the rest of an answer"}`,
    expected: "another try, or an exit",
    actual: `neither in ${limitMs / 1000} s`,
  });
}

export const SILENCE_CHECK = property({
  id: "a-silent-connection",
  covers: ["client.silence"],
  tries: "a connection that goes silent",
  lack: silenceLack,
  given: fc.record<ScriptedFault>({
    kind: fc.constantFrom("silence", "half an answer"),
    at: fc.constantFrom("open", "close", MIDWAY),
  }),
  examples: [
    { kind: "half an answer", at: MIDWAY },
    { kind: "silence", at: MIDWAY },
    { kind: "half an answer", at: "open" },
  ],
  cases: 0,
  async run(context, fault) {
    context.offer({ size: SIZE });
    await meetSilence(context, fault);
  },
});

export const ENVIRONMENT_CHECKS = [
  property({
    id: "a-file-size-limit",
    covers: ["client.output", "client.finishes"],
    supplementary: true,
    tries: "writes that fail or fall short",
    lack: () => lackOf("prlimit"),
    // Inside the first piece, and inside the last write of the whole.
    examples: [5_000, SIZE - 1],
    given: fc.nat(SIZE - 1),
    cases: 1,
    async run(context, bytes) {
      context.offer({ size: SIZE });
      await stopAndRerun(context, [fileSizeLimit(bytes)]);
    },
  }),

  property({
    id: "few-descriptors",
    covers: ["client.output", "client.finishes"],
    supplementary: true,
    tries: "a low descriptor limit",
    lack: () => lackOf("prlimit"),
    given: fc.nat(1),
    cases: 1,
    async run(context, spare) {
      context.offer({ size: SIZE });
      await stopAndRerun(context, [descriptorLimit(spare), noDescriptors()]);
    },
  }),

  property({
    id: "a-server-with-another-clock",
    covers: ["client.finishes"],
    given: fc.integer({ min: -DAY_SECONDS, max: DAY_SECONDS }),
    examples: [-DAY_SECONDS],
    cases: 1,
    async run(context, clockOffsetSeconds) {
      context.offer({ size: SIZE });
      context.steps.add(`set the server's clock off by ${clockOffsetSeconds} s`);
      expectFinished(await context.run({ clockOffsetSeconds }), "it did not finish with a server whose clock is off");
    },
  }),

  property({
    id: "another-locale",
    covers: ["client.finishes"],
    supplementary: true,
    tries: "another locale",
    lack: ({ region }) => (region.LANG ? undefined : "the command does not start in it"),
    given: anySize,
    cases: 1,
    async run(context, size) {
      context.offer({ size, texture: "UTF-8 with a byte-order mark" });
      expectFinished(await context.run(), "it did not finish against a lawful server");
    },
  }),

  property({
    id: "the-output-on-another-file-system",
    covers: ["client.finishes", "client.no-partial-file"],
    supplementary: true,
    tries: "state and output on different file systems",
    lack: () => (otherFileSystem() ? undefined : "the harness found no second file system that it may write to"),
    given: anySize,
    cases: 1,
    async run(context, size) {
      context.putOutputIn(otherFileSystem());
      await watchOutputAppear(context, size);
    },
  }),
];
