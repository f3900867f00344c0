import { expect, test } from "vitest";
import { ProgressBar, printable } from "./terminal.ts";

function drawn(isTTY) {
  let text = "";
  const bar = new ProgressBar({ isTTY, write: (more) => (text += more) });
  bar.show(1000, 2000);
  bar.show(2000, 2000);
  bar.end();
  return text;
}

test("the progress bar draws on a terminal alone", () => {
  expect(drawn(true)).toBe(
    "\r[############............] 1,000 of 2,000 bytes\r[########################] 2,000 of 2,000 bytes\n",
  );
  expect(drawn(false)).toBe("");
});

test("control characters cannot reach the terminal", () => {
  expect(printable("é\u001b[2J\n\u009b")).toBe("é\\u001b[2J\\u000a\\u009b");
});
