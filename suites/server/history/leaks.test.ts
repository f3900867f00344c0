import { expect, test } from "vitest";
import { show } from "../../../spec/judges/finding.ts";
import { LeakFinder } from "./leaks.ts";

test("long tokens with one head are redacted, whole or cut short", () => {
  const leaks = new LeakFinder();
  const tokens = ["a", "b"].map((letter) => `${"head.".repeat(14)}${`secret-${letter}.`.repeat(20)}`);
  for (const token of tokens) leaks.tokens.add(token);
  const text = leaks.withoutTokens(tokens.flatMap((token) => [token, show({ message: `bad: ${token}` })]).join(" "));
  expect(text).not.toMatch(/head|secret/);
  expect(text).toContain("bad: [token]");
});
