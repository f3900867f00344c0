import { marked } from "marked";
import { expect, test } from "vitest";
import { renderMarkdown } from "./markdown.ts";
import { hostileRun, oneCause } from "./testing/runs.ts";

test("a target's text is only ever code to a Markdown parser", () => {
  const markdown = renderMarkdown(hostileRun().report);
  const holders = new Set<string>();
  marked.walkTokens(marked.lexer(markdown), (token) => {
    const isLeaf = !("tokens" in token && token.tokens) && !("items" in token);
    if (isLeaf && /onerror|title|link|forged/.test(token.raw)) holders.add(token.type);
  });
  expect(holders).toEqual(new Set(["code", "codespan"]));
  expect(markdown).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
});

test("the cause comes first, with what follows from it under it", () => {
  expect(renderMarkdown(oneCause())).toMatch(
    /^## .*\n\n### To fix\n\n#### 1\. `integrity.every-read`[^#]*- Also fails `integrity.fresh-pass`.*\n- Leaves `integrity.length` untested\n\n### The run/,
  );
});
