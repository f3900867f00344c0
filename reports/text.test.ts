import { expect, test } from "vitest";
import { percent, plain } from "./text.ts";

test.each([
  ["\x1b[31mred\x9b", "\\x1b[31mred\\x9b"],
  ["over\rwritten\x08", "over\\x0dwritten\\x08"],
  ["a\u202eb\u2066\ud800", "a\\u{202e}b\\u{2066}\\u{d800}"],
  ["::error::x\r\n \t::stop-commands::y", "\\x3a:error::x\n \t\\x3a:stop-commands::y"],
  ["see ##[error]x ##vso[task]", "see ##\\x5berror]x ##vso\\x5btask]"],
])("plain spells out %j", (text, expected) => {
  expect(plain(text)).toBe(expected);
});

test("plain leaves ordinary text in any script alone", () => {
  const text = "std::io [::1]\n\tمی\u200cخواهم 日本語 👩‍💻";
  expect(plain(text)).toBe(text);
});

test("a percentage is 100 only when all is covered", () => {
  expect([9_999, 10_000].map((covered) => percent({ covered, total: 10_000 }))).toEqual(["99.9%", "100%"]);
});
