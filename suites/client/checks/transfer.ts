import fc from "fast-check";
import {
  BAD_BODIES,
  BAD_RESUMES,
  DIALECTS,
  type Fault,
  type FaultKind,
  NON_ANSWERS,
  type Place,
  REFUSALS,
  SETBACKS,
} from "../../../fixtures/msw/index.ts";
import { CLIENT_UNSAVED_BYTES } from "../../../spec/limits.ts";
import { Late } from "../../engine/check.ts";
import { fileSizeLimit } from "../../targets/environment/limits.ts";
import { lackOf } from "../../targets/environment/means.ts";
import { otherFileSystem } from "../../targets/environment/state-files.ts";
import { property } from "../check.ts";
import type { ClientContext, RunSettings } from "../context.ts";
import { DAMAGES } from "../damage.ts";
import {
  expectFinished,
  expectNoRepeat,
  expectNoWrongOutput,
  repeatIn,
  requireFault,
  requireKeptPieces,
  withRerun,
} from "../expect.ts";
import type { Run } from "../run.ts";
import { damageAndRerun } from "./blend.ts";
import { meetSilence, silenceLack, stopAndRerun } from "./environment.ts";
import { UNFINISHED } from "./finishes.ts";
import { NO_RESUMPTION } from "./keeping.ts";
import { EXPIRED_MS } from "./manners.ts";
import { watchOutputAppear } from "./output.ts";
import { expectGivingUp } from "./refusals.ts";
import { SIZE } from "./shapes.ts";
import { STUCK, UNCHECKED } from "./whole.ts";

/** A client is held to have kept some of a body that gets this far. */
const FAR = CLIENT_UNSAVED_BYTES + 2 * SIZE;
const LARGE = FAR + 2 * SIZE;

const FAR_IN: Place = { after: FAR };
const anyFar: fc.Arbitrary<Place> = fc.record({ after: fc.integer({ min: FAR, max: FAR + SIZE }) });
const anywhere: fc.Arbitrary<Place> = fc.record({ after: fc.oneof(fc.nat(2), fc.nat(LARGE - 1)) });

const lack = ({ usesTransfer }: RunSettings): string | undefined =>
  usesTransfer ? undefined : `the client did not take up the offer, for an artifact of ${LARGE} bytes`;
const OF_TRANSFER = { tries: "a download by transfer", lack };

function offer(context: ClientContext): void {
  context.offersTransfer = true;
  context.offer({ size: LARGE });
}

async function killFarIn(context: ClientContext, at: Place = FAR_IN): Promise<Run> {
  const run = await context.interrupt({ at, lasting: true });
  requireKeptPieces(context, run);
  return run;
}

/** A client that resumes by reads meets only the faults that can befall those. */
async function resumeInto(context: ClientContext, kind: FaultKind): Promise<Run[]> {
  const first = await killFarIn(context);
  const resumed = await context.run({ faults: [{ kind, at: { after: SIZE >> 2 } }] });
  expectNoWrongOutput(resumed, `it took a bad answer (${kind}) for the rest of the artifact`);
  return [first, ...(await withRerun(context, resumed, `after a bad answer (${kind}), ${NO_RESUMPTION}`))];
}

/** Run before all others, to see whether the client uses transfer at all. */
export const FIRST_OFFER = property({
  id: "first-offer",
  covers: ["client.finishes"],
  given: fc.constant(null),
  async run(context) {
    offer(context);
    await context.run();
  },
});

const RESUME_KINDS = [...BAD_RESUMES, "short body", "body ended early", "error page"] as const;

/** Those that wait longest come first. */
export const TRANSFER_CHECKS = [
  property({
    id: "a-silent-transfer",
    covers: ["client.silence"],
    tries: "a transfer that goes silent",
    lack: (settings) => lack(settings) ?? silenceLack(settings),
    given: anywhere,
    examples: [FAR_IN],
    cases: 0,
    async run(context, at) {
      offer(context);
      await meetSilence(context, { kind: "half an answer", at });
    },
  }),

  property({
    id: "a-transfer-that-stays-refused",
    covers: ["client.gives-up"],
    ...OF_TRANSFER,
    given: fc.record<Fault>({ kind: fc.constantFrom("unavailable", ...REFUSALS), at: anywhere }),
    examples: [{ kind: "expiry", at: FAR_IN }],
    cases: 1,
    async run(context, fault) {
      offer(context);
      await expectGivingUp(context, fault);
    },
  }),

  property({
    id: "kills-as-the-offer-comes-and-goes",
    covers: ["client.keeps-pieces", "client.no-partial-file"],
    ...OF_TRANSFER,
    given: fc.record({ at: anyFar, offered: fc.constantFrom("first", "later", "always") }),
    examples: [
      { at: FAR_IN, offered: "first" },
      { at: { after: SIZE }, offered: "later" },
    ],
    cases: 1,
    async run(context, { at, offered }) {
      offer(context);
      context.offersTransfer = offered !== "later";
      const first = await killFarIn(context, at);
      context.offersTransfer = offered !== "first";
      const rerun = await context.run();
      expectFinished(rerun, NO_RESUMPTION, "client.finishes");
      expectNoRepeat(context, [first, rerun]);
    },
  }),

  property({
    id: "a-short-range-on-resuming",
    covers: ["client.finishes", "client.keeps-pieces", "client.lawful-requests"],
    ...OF_TRANSFER,
    given: fc.record({ at: anyFar, dialect: fc.constantFrom(...DIALECTS), after: fc.nat(SIZE >> 1) }),
    cases: 1,
    async run(context, { at, dialect, after }) {
      offer(context);
      const first = await killFarIn(context, at);
      const rerun = await context.run({ dialect, faults: [{ kind: "short range", at: { after } }] });
      expectFinished(rerun, NO_RESUMPTION);
      expectNoRepeat(context, [first, rerun]);
    },
  }),

  property({
    id: "a-cut-costs-no-bytes",
    covers: ["client.keeps-pieces"],
    ...OF_TRANSFER,
    given: fc.record({
      kind: fc.constantFrom<FaultKind>("answer cut off", "expiry", "revocation"),
      at: anyFar,
      dialect: fc.constantFrom(...DIALECTS),
    }),
    examples: [{ kind: "answer cut off", at: FAR_IN, dialect: "in chunks" }],
    cases: 1,
    async run(context, { kind, at, dialect }) {
      offer(context);
      const run = await context.run({
        dialect,
        faults: [context.afterLull({ kind, at, lasting: kind === "revocation" })],
      });
      requireKeptPieces(context, run);
      expectNoRepeat(context, await withRerun(context, run, NO_RESUMPTION, "client.finishes"));
    },
  }),

  property({
    id: "a-bad-answer-to-a-resume",
    covers: ["client.checks-pieces"],
    ...OF_TRANSFER,
    given: fc.constantFrom<FaultKind>(...RESUME_KINDS),
    examples: [...RESUME_KINDS],
    cases: 0,
    async run(context, kind) {
      offer(context);
      // Bytes that are put in the wrong place show only in the whole hash, which costs the good ones too.
      const repeat = repeatIn(context, await resumeInto(context, kind));
      if (!repeat) return;
      context.forget();
      expectNoRepeat(context, await resumeInto(context, "dropped connection"));
      throw new Late({
        ...repeat,
        requirement: "client.checks-pieces",
        message: `a bad answer to a resume (${kind}) cost it good bytes, as if only the whole hash showed it; a dropped connection does not`,
      });
    },
  }),

  property({
    id: "damage-to-what-a-transfer-brought",
    covers: ["client.no-blend"],
    ...OF_TRANSFER,
    given: fc.record({ kind: fc.constantFrom(...DAMAGES), byte: fc.nat(SIZE), offered: fc.boolean() }),
    examples: [{ kind: "a changed byte", byte: 100, offered: true }],
    cases: 1,
    async run(context, { kind, byte, offered }) {
      offer(context);
      await killFarIn(context);
      context.offersTransfer = offered;
      await damageAndRerun(context, kind, byte);
    },
  }),

  property({
    id: "other-content-after-a-transfer",
    covers: ["client.no-blend"],
    ...OF_TRANSFER,
    given: fc.integer({ min: LARGE, max: LARGE + SIZE }),
    cases: 1,
    async run(context, size) {
      offer(context);
      await killFarIn(context);
      context.offer({ size, seed: 2 });
      expectFinished(await context.run(), "bytes of other content spoiled a transfer from a lawful server");
    },
  }),

  property({
    id: "wrong-bytes-in-a-transfer",
    covers: ["client.checks-whole", "client.recovers"],
    ...OF_TRANSFER,
    given: fc.record({
      kind: fc.constantFrom<FaultKind>("forged byte", "other artifact"),
      byte: fc.nat(LARGE - 1),
      resumed: fc.boolean(),
    }),
    examples: [
      { kind: "other artifact", byte: 0, resumed: false },
      { kind: "forged byte", byte: LARGE - 1, resumed: false },
      { kind: "forged byte", byte: LARGE - 1, resumed: true },
    ],
    cases: 0,
    async run(context, { kind, byte, resumed }) {
      offer(context);
      if (resumed) await killFarIn(context);
      const run = await context.run({ faults: [{ kind, at: resumed ? { after: 0 } : { byte } }] });
      expectNoWrongOutput(run, UNCHECKED);
      requireFault(run);
      await withRerun(context, run, STUCK, "client.recovers");
    },
  }),

  property({
    id: "a-bad-body",
    covers: ["client.output"],
    ...OF_TRANSFER,
    given: fc.record<Fault>({ kind: fc.constantFrom(...BAD_BODIES, ...NON_ANSWERS), at: anywhere }),
    examples: [{ kind: "surplus bytes", at: { byte: LARGE - 1 } }],
    cases: 2,
    async run(context, fault) {
      offer(context);
      requireFault(await context.run({ faults: [fault] }));
    },
  }),

  property({
    id: "a-lease-that-ends-in-a-transfer",
    covers: ["client.reopens"],
    ...OF_TRANSFER,
    given: anywhere,
    cases: 1,
    async run(context, at) {
      offer(context);
      const run = await context.run({ faults: [{ kind: "expiry", at, delayMs: EXPIRED_MS }] });
      requireFault(run);
      expectFinished(run, "it did not go on with a transfer under a new lease");
    },
  }),

  property({
    id: "one-setback-in-a-transfer",
    covers: ["client.retries"],
    ...OF_TRANSFER,
    given: fc.record<Fault>({ kind: fc.constantFrom(...SETBACKS), at: anywhere }),
    examples: [{ kind: "answer cut off", at: FAR_IN }],
    cases: 1,
    async run(context, fault) {
      offer(context);
      const run = await context.run({ faults: [fault] });
      requireFault(run);
      expectFinished(run, `it did not get over one setback in a transfer (${fault.kind})`);
    },
  }),

  property({
    id: "a-lawful-transfer",
    covers: ["client.finishes", "client.lawful-requests"],
    ...OF_TRANSFER,
    given: fc.constantFrom(...DIALECTS),
    examples: ["in chunks"],
    cases: 0,
    async run(context, dialect) {
      offer(context);
      expectFinished(await context.run({ dialect }), UNFINISHED);
    },
  }),

  property({
    id: "a-transferred-output-appears-whole",
    covers: ["client.no-partial-file", "client.finishes"],
    ...OF_TRANSFER,
    given: fc.constant(null),
    cases: 1,
    async run(context) {
      context.offersTransfer = true;
      if (otherFileSystem()) context.putOutputIn(otherFileSystem());
      await watchOutputAppear(context, LARGE);
    },
  }),

  property({
    id: "a-file-size-limit-in-a-transfer",
    covers: ["client.output", "client.finishes"],
    supplementary: true,
    tries: "writes that fail or fall short in a transfer",
    lack: (settings) => lack(settings) ?? lackOf("prlimit"),
    given: fc.nat(LARGE - 1),
    examples: [LARGE - 1],
    cases: 0,
    async run(context, bytes) {
      offer(context);
      await stopAndRerun(context, [fileSizeLimit(bytes)]);
    },
  }),
];
