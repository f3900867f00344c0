import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PAGING_MUTANTS } from "../../fixtures/mutants/paging/index.ts";
import { REQUIREMENTS } from "../../spec/requirements.ts";
import { testPages } from "../vitest/index.ts";
import { PAGING_CHECKS } from "./checks/index.ts";

test("every requirement has a mutant, and a check that it cannot pass without", () => {
  const covered = PAGING_CHECKS.filter((it) => !it.supplementary).flatMap((it) => it.covers);
  const isTested = (id) => covered.includes(id) && PAGING_MUTANTS.some(({ breaks }) => breaks === id);
  expect(REQUIREMENTS.filter(({ id, profile }) => profile === "paging" && !isTested(id))).toEqual([]);
});

const stored = new Map();

// A reader of stored outputs, with ids of its own, that goes on by a cursor.
testPages(
  {
    driver: {
      name(path) {
        const id = `output${stored.size}`;
        stored.set(id, readFileSync(path, "utf8").match(/[^\n]*\n|[^\n]+/g) ?? []);
        return id;
      },
      read({ path, start = 1, count = 50, cursor }) {
        const [lines, first] = [stored.get(path), cursor ? Number(cursor.slice(3)) : start - 1];
        if (!lines || !Number.isSafeInteger(first) || first < 0) throw new Error("There is no such place.");
        const end = first + count;
        return { text: lines.slice(first, end).join(""), cursor: end < lines.length ? `at-${end}` : undefined };
      },
    },
  },
  { seed: 1, effort: 0.2, only: "paging.whole,paging.ends,paging.missing-file,paging.concurrent,paging.odd-position" },
);
