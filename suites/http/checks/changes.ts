import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { CHANGING, LARGE, type ServedFile } from "../../../fixtures/generators/served-files.ts";
import type { HttpFields, RequestFields } from "../../../spec/judges/http/exchange.ts";
import { showTag, validatorsOf } from "../../../spec/judges/http/fields.ts";
import { Inconclusive, Lacking } from "../../engine/check.ts";
import { now, sleepUntil } from "../../targets/clock.ts";
import { isSound } from "../answer.ts";
import { type HttpCheck, property } from "../check.ts";
import type { HttpContext } from "../context.ts";
import { Replacements } from "../replacements.ts";
import { WANT_DIGESTS } from "./codings.ts";

/** A file's time comes from a coarser clock than the harness's. */
const TICK_MS = 25;
/** A file that never changes shows whether the server gets such a request right at all. */
const CONTROL = "4096.bin";
const RESUME = { Range: "bytes=500-", ...WANT_DIGESTS };
const SAME_SECOND_TRIES = 3;

const fixed = <Given>(...examples: [Given, ...Given[]]) => ({
  given: fc.constant(examples[0]),
  examples,
  cases: 0,
  atOnce: 1,
  writes: true,
  replaces: true,
});

const otherSize = ({ size }: ServedFile): number => (size === 1_000 ? 1_500 : 1_000);

/** Begins early in a half of a second, so that two writes share their second whether times are cut or rounded. */
async function earlyInASecond(signal: AbortSignal): Promise<void> {
  const past = Date.now() % 500;
  if (past < TICK_MS || past > 300) await delay((500 + TICK_MS - past) % 500, undefined, { signal });
}

/** Replaces the file, and demands that a strong entity tag changes with it. */
async function changesTag(changes: Replacements, size: number, when: "later" | "at once"): Promise<boolean> {
  const { context, file } = changes;
  const isResized = size !== file.served.size;
  const seen = await changes.replace(size, when === "later");
  if (!seen) return false;
  const { tag } = validatorsOf(file.whole()?.fields);
  const requirement = isResized || when === "later" ? "http.strong-validator" : "http.same-second";
  const what = isResized ? "of another size" : when === "later" ? "in a later second" : "within the same second";
  return context.demand(requirement, !tag || tag.weak || !seen.earlierTags.includes(showTag(tag)), {
    message: `a strong ETag outlasts a replacement ${what}`,
    expected: "a new ETag for the new contents",
    actual: `${tag && showTag(tag)} for both versions`,
    reproduce: changes.script.ending(seen.answer),
  });
}

/** Resumes as a client would that has half of the earlier version. */
async function resumes(changes: Replacements, earlier: HttpFields | undefined, byDate: boolean): Promise<void> {
  const { context, file } = changes;
  const validator = earlier?.get(byDate ? "last-modified" : "etag");
  const stale = { fields: RESUME, conditions: { "If-Range": byDate ? "a year earlier" : "another tag" } } as const;
  if (validator === undefined || !(await context.passes(CONTROL, stale))) return;
  const answer = await changes.ask({ ...RESUME, "If-Range": validator });
  const isUnchanged = file.whole()?.fields?.get("last-modified") === validator;
  context.demand("http.strong-validator", !(byDate && isUnchanged && answer.response?.status === 206), {
    message: "a resume joins two versions under one Last-Modified",
    expected: "200, with the whole of the new version",
    actual: "206, with a part of the new version",
    reproduce: changes.script.ending(answer),
  });
}

async function replaceAndResume(context: HttpContext, served: ServedFile, when: "later" | "at once"): Promise<void> {
  if (!(await context.passes(CONTROL, { fields: RESUME }))) return;
  await context.site.inTurn(served, async (file) => {
    await context.whole(file);
    // A driver stores a file when it is first asked for.
    if (!file.served.version) file.writtenAt = now();
    if (when === "later") await sleepUntil(file.writtenAt + 1_000 + TICK_MS, context.signal);
    else await earlyInASecond(context.signal);
    const changes = new Replacements(context, file);
    if (when === "at once" && !(await changes.replace(otherSize(file.served), false))) return;
    const { fields } = await changes.begin(RESUME);
    const size = when === "later" ? file.served.size : otherSize(file.served);
    if (!(await changesTag(changes, size, when)) || !isSound(await changes.ask(RESUME))) return;
    if (validatorsOf(fields).tag?.weak === false) await resumes(changes, fields, false);
    if (when === "later") await resumes(changes, fields, true);
  });
}

export const CHANGE_CHECKS: HttpCheck[] = [
  property({
    id: "replaced-in-a-later-second",
    covers: ["http.strong-validator"],
    alsoTests: ["http.one-version", "http.if-range"],
    requires: ["replaced files", "a strong validator"],
    ...fixed(null),
    run: (context) => replaceAndResume(context, CHANGING.later, "later"),
  }),
  property({
    id: "replaced-by-another-size",
    covers: ["http.one-version"],
    alsoTests: ["http.strong-validator", "http.if-range"],
    requires: ["replaced files"],
    ...fixed(null),
    run: (context) => replaceAndResume(context, CHANGING.resized, "at once"),
  }),
  property({
    id: "replaced-within-a-second",
    covers: ["http.same-second"],
    requires: ["replaced files", "a strong ETag"],
    ...fixed(null),
    run: (context) =>
      context.site.inTurn(CHANGING.sameSecond, async (file) => {
        if (!(await context.passes(CONTROL, {}))) return;
        for (let tries = 0; tries < SAME_SECOND_TRIES; tries++) {
          await context.whole(file);
          const changes = new Replacements(context, file);
          await earlyInASecond(context.signal);
          const second = Math.floor(Date.now() / 1_000);
          if (!(await changesTag(changes, otherSize(file.served), "at once"))) return;
          await sleepUntil(file.writtenAt + TICK_MS, context.signal);
          if (!(await changesTag(changes, file.served.size, "at once"))) return;
          if (Math.floor(file.writtenAt / 1_000) === second) return;
          if (changes.wasLate) throw new Lacking("the server takes too long to see a replacement");
        }
        throw new Inconclusive("the file could not be replaced twice within one second");
      }),
  }),
  property({
    id: "replaced-during-a-response",
    covers: ["http.one-version"],
    requires: ["replaced files"],
    ...fixed<RequestFields>({}, { Range: "bytes=1-" }),
    async run(context, fields) {
      if (!(await context.passes(LARGE.name, { fields }))) return;
      await context.site.inTurn(CHANGING.midway, (file) => new Replacements(context, file).askAcross(fields));
    },
  }),
];
