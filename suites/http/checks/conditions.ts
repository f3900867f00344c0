import fc from "fast-check";
import {
  type Conditions,
  OBSOLETE_FORMS,
  someConditions,
  VALUES_OF,
} from "../../../fixtures/generators/http-conditions.ts";
import { anyFile } from "../../../fixtures/generators/http-ranges.ts";
import type { ServedFile } from "../../../fixtures/generators/served-files.ts";
import type { Condition } from "../../../spec/judges/http/exchange.ts";
import type { Question } from "../answer.ts";
import { type HttpCheck, property } from "../check.ts";
import type { HttpContext } from "../context.ts";
import { modest, plainest } from "./support.ts";

const SATISFIABLE = "bytes=0-4";
const UNSATISFIABLE = "bytes=-0";

interface ConditionCase {
  file: string;
  conditions: Conditions;
  range?: string;
  head?: boolean;
}

const questionOf = ({ conditions, range, head }: Omit<ConditionCase, "file">): Question => ({
  method: head ? "HEAD" : "GET",
  conditions,
  fields: range === undefined ? {} : { Range: range },
});

async function askOne(context: HttpContext, given: ConditionCase): Promise<void> {
  await context.ask(given.file, questionOf(given));
}

/** Smaller sets are tried first, so that what is blamed is the least that goes wrong. */
async function askTogether(context: HttpContext, given: ConditionCase): Promise<void> {
  const { file, conditions, range } = given;
  const { "If-Range": ifRange, ...preconditions } = conditions;
  const withRange = (some: Conditions) => ({ conditions: ifRange ? { ...some, "If-Range": ifRange } : some, range });
  const singles = Object.entries(preconditions).map(([name, value]): Conditions => ({ [name]: value }));
  const smaller = [
    // A true If-Match passes also where it is never read.
    ...(conditions["If-Match"] ? [{ conditions: { "If-Match": "another tag" } as const }] : []),
    ...singles.map((single) => ({ conditions: single })),
    ...(ifRange ? [withRange({})] : []),
    ...(range && singles.length > 1 ? singles.map(withRange) : []),
  ];
  for (const part of smaller) if (!(await context.passes(file, questionOf(part)))) return;
  await askOne(context, given);
}

export function conditionChecks(files: ServedFile[]): HttpCheck[] {
  const { name: small } = plainest(files);
  const file = anyFile(modest(files)).map(({ name }) => name);
  const alone = (name: Condition, range?: string) => ({
    given: fc
      .tuple(file, fc.constantFrom(...VALUES_OF[name]))
      .map(([file, value]): ConditionCase => ({ file, conditions: { [name]: value }, range })),
    examples: VALUES_OF[name].map((value) => ({ file: small, conditions: { [name]: value }, range })),
    cases: 8,
    run: askOne,
  });
  const together = (...cases: Omit<ConditionCase, "file">[]): ConditionCase[] =>
    cases.map((given) => ({ file: small, ...given }));
  const ifRange = alone("If-Range", SATISFIABLE);
  const combinations = fc.record(
    { file, conditions: someConditions, range: fc.constantFrom<string>(SATISFIABLE, UNSATISFIABLE) },
    { requiredKeys: ["file", "conditions"], noNullPrototype: true },
  );

  return [
    property({ id: "if-match", covers: ["http.if-match"], requires: ["an ETag"], ...alone("If-Match") }),
    property({
      id: "if-none-match",
      covers: ["http.if-none-match"],
      alsoTests: ["http.not-modified"],
      requires: ["an ETag"],
      ...alone("If-None-Match"),
    }),
    property({
      id: "if-modified-since",
      covers: ["http.if-modified-since", "http.revalidates"],
      alsoTests: ["http.not-modified"],
      requires: ["Last-Modified"],
      ...alone("If-Modified-Since"),
    }),
    property({
      id: "if-unmodified-since",
      covers: ["http.if-unmodified-since", "http.ignored-dates"],
      requires: ["Last-Modified"],
      ...alone("If-Unmodified-Since"),
    }),
    property({
      id: "obsolete-dates",
      covers: ["http.if-unmodified-since"],
      supplementary: true,
      requires: ["Last-Modified"],
      given: fc.constantFrom(...OBSOLETE_FORMS),
      examples: OBSOLETE_FORMS,
      cases: 0,
      async run(context, date) {
        if (await context.passes(small, { conditions: { "If-Unmodified-Since": "a year earlier" } }))
          await askOne(context, { file: small, conditions: { "If-Unmodified-Since": date } });
      },
    }),
    property({
      id: "if-range",
      covers: ["http.if-range"],
      requires: ["a validator"],
      ranged: true,
      ...ifRange,
      examples: [
        ...ifRange.examples,
        ...(["another tag", "a year earlier"] as const).flatMap((value) =>
          together(
            { conditions: { "If-Range": value } },
            ...[UNSATISFIABLE, "bytes=1-", "bytes=-5", "bytes=0-0,-1"].map((range) => ({
              conditions: { "If-Range": value },
              range,
            })),
          ),
        ),
      ],
    }),
    property({
      id: "not-modified",
      covers: ["http.not-modified"],
      requires: ["a 304"],
      given: file.map((file): ConditionCase => ({ file, conditions: {} })),
      examples: together({ conditions: {} }),
      cases: 5,
      async run(context, { file }) {
        await askOne(context, { file, conditions: { "If-None-Match": "its tag" } });
        await askOne(context, { file, conditions: { "If-Modified-Since": "its date" } });
      },
    }),
    property({
      id: "conditions-together",
      covers: ["http.precedence"],
      alsoTests: ["http.ignored-dates", "http.not-modified", "http.if-range"],
      requires: ["a validator"],
      given: combinations,
      examples: together(
        ...[SATISFIABLE, UNSATISFIABLE].flatMap((range): Omit<ConditionCase, "file">[] => [
          { conditions: { "If-Match": "another tag" }, range },
          { conditions: { "If-Unmodified-Since": "a year earlier" }, range },
          { conditions: { "If-None-Match": "its tag" }, range },
          { conditions: { "If-Modified-Since": "its date" }, range },
        ]),
        { conditions: { "If-Match": "its tag" }, range: SATISFIABLE },
        { conditions: { "If-Modified-Since": "a year earlier" }, range: SATISFIABLE },
        { conditions: { "If-None-Match": "another tag", "If-Modified-Since": "its date" } },
        { conditions: { "If-None-Match": "its tag", "If-Modified-Since": "a year earlier" } },
        { conditions: { "If-Match": "*", "If-Unmodified-Since": "a year earlier" } },
        { conditions: { "If-Match": "*", "If-None-Match": "its tag" } },
        { conditions: { "If-Match": "another tag", "If-Unmodified-Since": "its date" } },
        { conditions: { "If-Match": "another tag", "If-None-Match": "its tag" } },
        { conditions: { "If-Unmodified-Since": "a year earlier", "If-None-Match": "its tag" } },
        { conditions: { "If-Unmodified-Since": "a year earlier", "If-Modified-Since": "its date" } },
        { conditions: { "If-Match": "*", "If-Range": "another tag" }, range: SATISFIABLE },
        { conditions: { "If-None-Match": "its tag", "If-Range": "another tag" }, range: SATISFIABLE },
      ),
      cases: 30,
      run: askTogether,
    }),
    property({
      id: "head",
      covers: ["http.head", "http.head-fields", "http.head-range"],
      requires: ["HEAD"],
      given: fc.record({
        file: anyFile(files).map(({ name }) => name),
        range: fc.constantFrom<string | null>(null, SATISFIABLE),
      }),
      examples: [null, SATISFIABLE, UNSATISFIABLE].map((range) => ({ file: small, range })),
      cases: 12,
      run: (context, { file, range }) =>
        askOne(context, { file, conditions: {}, range: range ?? undefined, head: true }),
    }),
    property({
      id: "conditional-head",
      covers: ["http.if-none-match", "http.if-match", "http.if-unmodified-since"],
      supplementary: true,
      requires: ["HEAD", "a validator"],
      given: fc.constant<Conditions>({}),
      examples: [
        { "If-None-Match": "its tag" },
        { "If-Match": "another tag" },
        { "If-Unmodified-Since": "a year earlier" },
      ],
      cases: 0,
      async run(context, conditions) {
        if (await context.passes(small, { conditions })) await askOne(context, { file: small, conditions, head: true });
      },
    }),
  ];
}
