import { readFile } from "node:fs/promises";
import type { Document } from "yaml";
import { z } from "zod";
import { UNTESTED } from "../spec/judges/waivers.ts";
import type { Waiver } from "../spec/schemas/report.ts";
import { plain } from "./text.ts";
import { messageOf, UsageError } from "./usage-error.ts";

const MAX_BASELINE_BYTES = 1_048_576;

// YAML's failsafe schema reads every value as text, so that a reason such as `404` or `no` stays what was typed.
const NO_REASON = "every waiver needs a reason";
const Entry = z.preprocess(
  (entry) => (typeof entry === "string" ? { reason: entry } : entry),
  z.strictObject({
    reason: z.string(NO_REASON).trim().min(1, NO_REASON),
    intermittent: z.string().trim().pipe(z.stringbool("expected true or false")).default(false),
    findings: z
      .preprocess(
        (it) => (typeof it === "string" ? [it] : it),
        z.array(z.string().trim().min(1, "expected a kind of finding"), "expected a list of kinds"),
      )
      .optional(),
  }),
);
const BaselineFile = z.strictObject(
  {
    schema_version: z.literal(["1", "2"], "expected 1 or 2, the versions that this rangecheck reads").optional(),
    waivers: z.preprocess(
      (waivers) => (Object.keys(waivers ?? {}).length === 0 ? {} : waivers),
      z.record(z.string(), Entry, "expected a mapping from requirement ids to reasons"),
    ),
  },
  { error: ({ code }) => (code === "invalid_type" ? "expected a mapping with the key `waivers`" : undefined) },
);

export interface Baseline {
  waivers: Waiver[];
  /** The file with its comments, for editing. */
  document: Document;
}

export async function parseBaseline(text: string): Promise<Baseline> {
  const { parseDocument } = await import("yaml");
  // The parser takes neither a lone CR for a line's end, nor a no-break space, as pasted from a page, for a space.
  const document = parseDocument(text.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " "), { schema: "failsafe" });
  const [mistake] = [...document.errors, ...document.warnings];
  if (mistake) throw new Error(mistake.message.trimEnd());
  const parsed = BaselineFile.safeParse(document.toJS() || {});
  if (!parsed.success) {
    throw new Error(parsed.error.issues.map(({ path, message }) => [...path, message].join(": ")).join("; "));
  }
  const waivers = Object.entries(parsed.data.waivers ?? {}).map(([id, entry]): Waiver => {
    // Version 1 names no findings, but `rangecheck baseline` began the reason of an untested requirement like this.
    const findings = entry.findings ?? (entry.reason.startsWith("Untested: ") ? [UNTESTED] : undefined);
    return { id: id.trim(), ...entry, ...(findings && { findings }) };
  });
  return { waivers, document };
}

export async function loadBaseline(path: string): Promise<Baseline> {
  try {
    const bytes = await readFile(path);
    if (bytes.length > MAX_BASELINE_BYTES) throw new Error("it is larger than 1 MiB");
    return await parseBaseline(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw new UsageError(plain(`Cannot read the baseline ${path}: ${messageOf(error)}`));
  }
}

/** The waivers of a baseline file. Unknown ids are kept, since they fail the run. */
export const readBaseline = async (path: string): Promise<Waiver[]> => (await loadBaseline(path)).waivers;
