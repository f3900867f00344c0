import { marked } from "marked";
import { expect, test } from "vitest";
import { renderMarkdown } from "./markdown.ts";
import { hostileRun } from "./testing/runs.ts";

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
