import fc from "fast-check";
import { anyFile, RANGE_SHAPES, rangeCase } from "../../../fixtures/generators/http-ranges.ts";
import type { ServedFile } from "../../../fixtures/generators/served-files.ts";
import { CODINGS } from "../../../spec/judges/http/content.ts";
import { codingOf } from "../../../spec/judges/http/exchange.ts";
import { showTag, validatorsOf } from "../../../spec/judges/http/fields.ts";
import type { Question } from "../answer.ts";
import { type HttpCheck, property } from "../check.ts";
import { modest, plainest } from "./support.ts";

export const WANT_DIGESTS = {
  "Want-Repr-Digest": "sha-256=9, sha-512=5",
  "Want-Content-Digest": "sha-256=9, sha-512=5",
};

const ACCEPTS = ["gzip", "br", CODINGS.join(", ")];
const accept = fc.constantFrom(...ACCEPTS);

export function codingChecks(files: ServedFile[]): HttpCheck[] {
  const texts = files.filter(({ name, size }) => !name.endsWith(".bin") && (size >= 1_000 || files.length === 1));
  const compressible = [...texts, ...modest(files, 4_096).slice(0, 2)];
  const small = plainest(files).name;
  return [
    property({
      id: "compressed-ranges",
      covers: ["http.coded-range"],
      alsoTests: ["http.if-range", "http.digest", "http.head"],
      requires: ["compression"],
      given: fc.record({ asked: rangeCase(compressible, RANGE_SHAPES.satisfiable), accept, resumes: fc.boolean() }),
      examples: texts.flatMap(({ name }) =>
        ["bytes=0-9", "bytes=10-", "bytes=-10"].map((range, at) => ({
          asked: { file: name, range },
          accept: ACCEPTS[at === 1 ? 2 : 0] ?? "",
          resumes: at === 2,
        })),
      ),
      cases: 20,
      async run(context, { asked: { file, range }, accept, resumes }) {
        if (!(await context.passes(file, { fields: { Range: range } }))) return;
        const { tag } = validatorsOf((await context.whole(context.site.file(file), accept)).fields);
        const conditions = resumes && tag?.weak === false ? ({ "If-Range": "its tag" } as const) : {};
        const fields = { Range: range, "Accept-Encoding": accept, ...WANT_DIGESTS };
        await context.ask(file, { fields, conditions, blame: "http.coded-range" });
        if (context.site.features.has("HEAD"))
          await context.passes(file, { method: "HEAD", fields: { "Accept-Encoding": accept } });
      },
    }),
    property({
      id: "tags-of-codings",
      covers: ["http.coded-etag"],
      requires: ["compression", "an ETag"],
      given: fc.record({ file: anyFile(compressible).map(({ name }) => name), accept }),
      examples: compressible.flatMap(({ name }) => ACCEPTS.map((accept) => ({ file: name, accept }))),
      cases: 0,
      async run(context, { file: name, accept }) {
        const file = context.site.file(name);
        const [plain, coded] = [await context.whole(file), await context.whole(file, accept)];
        if (codingOf(coded.fields) === codingOf(plain.fields)) return;
        const [a, b] = [plain, coded].map(({ fields }) => validatorsOf(fields).tag);
        const script = context.script(file);
        const curl = (coding: string): string =>
          script.curl({ method: "GET", fields: { "Accept-Encoding": coding } }, "-sSL -D - -o /dev/null");
        context.steps.add(`GET ${name}, plain and with Accept-Encoding: ${accept}`);
        context.demand("http.coded-etag", !a || a.weak || b?.weak !== false || a.opaque !== b.opaque, {
          message: "the compressed and the plain file have one strong ETag",
          expected: "two tags, or a weak one",
          actual: `${a && showTag(a)} for both`,
          reproduce: script.text(curl("identity"), curl(accept)),
        });
      },
    }),
    property({
      id: "digests",
      covers: ["http.digest"],
      requires: ["digests"],
      given: fc.record({
        asked: rangeCase(modest(files), fc.oneof(RANGE_SHAPES.satisfiable, RANGE_SHAPES.several)),
        prefers: fc.constantFrom("sha-256", "sha-512"),
      }),
      examples: [small, ...modest(files, 70_000).map(({ name }) => name)].map((file) => ({
        asked: { file, range: "bytes=0-0" },
        prefers: "sha-256" as const,
      })),
      cases: 15,
      async run(context, { asked: { file, range }, prefers }) {
        const wants = Object.fromEntries(Object.keys(WANT_DIGESTS).map((name) => [name, `${prefers}=10`]));
        const questions: Question[] = [{ fields: wants }, { fields: { ...wants, Range: range } }];
        if (context.site.features.has("HEAD")) questions.push({ method: "HEAD", fields: wants });
        for (const question of questions) await context.passes(file, question);
      },
    }),
  ];
}
