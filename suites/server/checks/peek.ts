import fc from "fast-check";
import { unique } from "../../../fixtures/generators/binary.ts";
import { flip } from "../../../fixtures/generators/damage.ts";
import { anyReading, at, type Reading } from "../../../fixtures/generators/ranges.ts";
import { elapsedOf } from "../../../spec/judges/events.ts";
import { runsOf } from "../../../spec/judges/history.ts";
import { MAX_TTL_SECONDS, PEEK_TTL_SECONDS } from "../../../spec/limits.ts";
import type { ErrorCode } from "../../../spec/protocol.ts";
import { now } from "../../targets/clock.ts";
import { times } from "../../targets/loops.ts";
import { newId } from "../case/caller.ts";
import type { Owned } from "../case/context.ts";
import { expectRefusal, expectSuccess, expectThat, WITHDRAWN } from "../case/expect.ts";
import { midPass } from "../case/mid-pass.ts";
import { property } from "../check.ts";
import type { Answer } from "../history/answer.ts";
import { BOTH, every, fixed, namesOf, READINGS, SLOW_CASES, SMALL, wrongPin } from "./support/shapes.ts";
import { expectSlice } from "./support/slices.ts";

const SIZE = 20_000;
const after = async ({ owner, artifact }: Owned, act: Promise<void>): Promise<Answer> =>
  act.then(() => owner.peek(artifact));

/** Each changes one thing in a peek that would succeed. */
const REFUSALS = {
  "unknown artifact": [
    ["scope_denied"],
    ({ owner, artifact }) => owner.peek(artifact, undefined, { artifact_id: newId() }),
  ],
  "foreign artifact": [["scope_denied"], async ({ owner, artifact }) => (await owner.namesake()).peek(artifact)],
  "wrong hash": [["state_mismatch"], ({ owner, artifact }) => owner.peek(artifact, undefined, wrongPin(artifact))],
  "wrong length": [
    ["state_mismatch"],
    ({ owner, artifact }) => owner.peek(artifact, undefined, { byte_length: SIZE + 1 }),
  ],
  "offset past the end": [["invalid_input"], ({ owner, artifact }) => owner.peek(artifact, at(SIZE + 1))],
  "length too high": [["invalid_input"], ({ owner, artifact }) => owner.peek(artifact, at(0, 8_193))],
  withdrawn: [WITHDRAWN, (owned) => after(owned, owned.owner.withdraw())],
  damaged: [["integrity_failed"], (owned) => after(owned, owned.artifact.damage(flip(SIZE - 1)))],
  grown: [["integrity_failed"], (owned) => after(owned, owned.artifact.damage({ kind: "grow", by: 1 }))],
  missing: [["source_unavailable"], (owned) => after(owned, owned.artifact.damage({ kind: "remove" }))],
} satisfies Record<string, [ErrorCode[], (owned: Owned) => Promise<Answer>]>;
const REFUSAL_NAMES = namesOf(REFUSALS);

const MID_PASS = ["withdrawal", "policy change"] as const;

// The children of every peek are judged when its case's ledger is reconciled.
export const PEEK_CHECKS = [
  property({
    id: "peeks",
    covers: ["peek.result", "peek.lease", "peek.children", "peek.closes", "ledger.workflow-order"],
    given: fc.record({ reading: anyReading, atOnce: fc.integer({ min: 1, max: 3 }) }),
    examples: [...READINGS, { binary: { size: 0 }, range: at(0) } as Reading].map((reading) => ({
      reading,
      atOnce: 3,
    })),
    async run(context, { reading: { binary, range }, atOnce }) {
      const { owner, artifact } = await context.retained(binary);
      const peeks = await Promise.all(times(atOnce, () => owner.peek(artifact, range)));
      peeks.push(await owner.peek(artifact, range));
      for (const peek of peeks) expectSlice(peek);
      const ids = peeks.map(({ data }) => String(data.lease_id));
      expectThat(
        new Set(ids).size === ids.length,
        "two peeks used one lease id",
        "a new id for each",
        ids,
        "peek.lease",
      );
      expectRefusal(await owner.lease(artifact, undefined, ids[0]).read(range), "scope_denied", "peek.closes");
      context.steps.trust(
        "the lease of a peek cannot be waited out, and the codes of opens on its id do not tell its ttl",
        ["peek.lease"],
      );
      await owner.events();
    },
  }),

  property({
    id: "refused-peeks",
    covers: ["peek.admission", "peek.failure", "peek.closes"],
    ...every({ warm: BOTH, refusal: REFUSAL_NAMES }),
    async run(context, { refusal, warm }) {
      const owned = await context.retained(unique(SIZE));
      if (warm) expectSuccess(await owned.owner.peek(owned.artifact), "peek.result");
      const [codes, peek] = REFUSALS[refusal];
      expectRefusal(await peek(owned), codes);
      await (await context.readerOf(owned.owner.workspace)).events();
    },
  }),

  property({
    id: "peek-revoked-during-its-pass",
    covers: ["peek.admission", "peek.failure", "peek.closes"],
    cost: ["mid-pass"],
    given: fc.record({ reading: anyReading, kind: fc.constantFrom(...MID_PASS) }),
    examples: MID_PASS.map((kind) => ({ reading: { binary: SMALL, range: at(0) }, kind })),
    cases: SLOW_CASES,
    async run(context, { reading: { binary, range }, kind }) {
      const { answer } = await midPass(context, binary, async ({ owner, artifact }) => ({
        send: () => owner.peek(artifact, range),
        meanwhile: () => (kind === "withdrawal" ? owner.withdraw() : owner.changePolicy()),
      }));
      expectRefusal(answer, kind === "withdrawal" ? WITHDRAWN : "state_mismatch");
    },
  }),

  property({
    id: "peek-whose-read-and-close-both-fail",
    covers: ["peek.failure"],
    supplementary: true,
    cost: ["mid-pass"],
    ...fixed,
    async run(context) {
      const { answer } = await midPass(context, SMALL, async ({ owner, artifact }) => ({
        send: () => owner.peek(artifact),
        meanwhile: () => Promise.all([owner.changePolicy(), owner.withdraw()]),
      }));
      expectRefusal(answer, ["state_mismatch", ...WITHDRAWN], "peek.admission");
    },
  }),

  property({
    id: "ttl-of-a-peeks-lease",
    covers: ["peek.lease"],
    supplementary: true,
    ...fixed,
    async run(context) {
      const { owner, artifact } = await context.retained(SMALL);
      const id = String(expectSuccess(await owner.peek(artifact), "peek.result").lease_id);
      // A server may answer state_mismatch to an open on that closed lease only where the ttl is not the lease's.
      // One that does so for every ttl but one has told the ttl. Any other pattern tells nothing.
      const matching = async (most = PEEK_TTL_SECONDS + 1): Promise<string> => {
        const opens = await Promise.all(times(most, (index) => owner.lease(artifact, index + 1, id).open()));
        return opens
          .flatMap(({ outcome, input }) =>
            outcome === "state_mismatch" ? [] : [outcome === "scope_denied" ? input.ttl_seconds : outcome],
          )
          .join();
      };
      const ttl = await matching();
      const tooShort =
        Number(ttl) > 0 && Number(ttl) < PEEK_TTL_SECONDS && ttl === (await matching()) && ttl === (await matching());
      expectThat(!tooShort, "a peek's lease is too short", `${PEEK_TTL_SECONDS} s or more`, `${ttl} s`);
      if (Number(ttl || (await matching(MAX_TTL_SECONDS))) >= PEEK_TTL_SECONDS) context.steps.confirm(["peek.lease"]);
    },
  }),

  property({
    id: "peek-with-a-slow-pass",
    covers: ["peek.lease", "ledger.metrics"],
    supplementary: true,
    cost: ["mid-pass", "time"],
    ...fixed,
    async run(context) {
      // The whole 30 s cannot be waited out, since a call that long has hung.
      const slowMs = Math.min(
        (context.canHold ? 6_100 : 3_100) * context.settings.effort,
        (PEEK_TTL_SECONDS - 10) * 1_000,
        context.timeouts.hungMs * 0.7,
      );
      const { answer, seen } = await midPass(context, SMALL, async ({ owner, artifact }) => {
        const until = now() + slowMs;
        return { send: () => owner.peek(artifact), meanwhile: async () => ({ owner, keptMs: until - now() }), until };
      });
      if (answer.answeredAt - answer.sentAt < PEEK_TTL_SECONDS * 1_000) expectSuccess(answer);

      // A run that is known to have been slow also shows whether durations are really measured.
      const events = await seen.owner.events();
      const durations = (of: string): number[] =>
        [...runsOf(events.filter((event) => event[of] === answer.runId)).values()].map(elapsedOf);
      const children = durations("parent_run_id");
      const least = Math.min(...durations("run_id"), children.length > 0 ? Math.max(...children) : Infinity);
      expectThat(
        !(least < seen.keptMs / 2),
        "elapsed_wall_ms is not the run's duration",
        `${Math.round(seen.keptMs)} or more`,
        least,
        "ledger.metrics",
      );
    },
  }),
];
