import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

const PAGES = [
  "README.md",
  "reads.md",
  "ledger.md",
  "transfer.md",
  "retention.md",
  "target.md",
  "client.md",
  "http.md",
  "paging.md",
];
const REQUIREMENT = /^- `([a-z0-9.-]+)` \((must|should), (\w+)\): (.+(?:\n {2}.+)*)/gm;

/** The requirements as the prose states them, so that each id, level and sentence is written once. */
export function requirementsFromProse(): object {
  const hash = createHash("sha256");
  const requirements: Record<string, object> = {};
  for (const page of PAGES) {
    const prose = readFileSync(new URL(`../${page}`, import.meta.url), "utf8");
    hash.update(prose);
    const [mistyped] = /^- `[a-z]+\.[a-z-]+`.*/m.exec(prose.replace(REQUIREMENT, "")) ?? [];
    if (mistyped) throw new Error(`${page} has a requirement in no known form: ${mistyped}`);
    for (const [, id = "", level, profile, text = ""] of prose.matchAll(REQUIREMENT)) {
      if (id in requirements) throw new Error(`${page} states ${id} a second time`);
      requirements[id] = { id, level, profile, page, text: text.replaceAll("\n  ", " ") };
    }
  }
  return { spec_sha256: hash.digest("hex"), requirements };
}
