import type { RequirementId } from "../../requirements.ts";
import { cut, type Finding } from "../finding.ts";
import type { Reading } from "./reading.ts";
import { showSpan } from "./window.ts";

export const fault = (
  requirement: RequirementId,
  kind: string,
  message: string,
  expected: string,
  actual: string,
): Finding => ({ requirement, kind, message, expected, actual });

/** What an answer holds, for a person to read. */
export function showContent({ file, addressing, excerpt, foreignMark, remarks, refused }: Reading): string {
  if (excerpt) return showSpan(file, addressing.unit, excerpt);
  if (foreignMark) return `the content of another file, with ${foreignMark}`;
  const said = remarks.prose.trim();
  return `${refused ? "a refusal" : "no content"}${said && `: ${cut(JSON.stringify(said), 200)}`}`;
}
