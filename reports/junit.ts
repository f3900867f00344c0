import { summaryOf } from "../spec/judges/causes.ts";
import type { Report, RequirementResult } from "../spec/schemas/report.ts";
import { failureLines } from "./failure-text.ts";
import { type Markup, markup } from "./markup.ts";
import { exampleOf, grounds, hiddenBy, isUntestedMust, outline, standing, targetName } from "./outline.ts";
import { oneLine } from "./text.ts";

interface TestCase {
  classname: string;
  name: string;
  output?: string;
  outcome?: { kind: "failure" | "error" | "skipped"; message: string; detail: string };
}

/** Red is exactly what fails the gate: a failed must is a failure, and an untested one is an error. */
function caseOf(requirement: RequirementResult, report: Report): TestCase {
  const { id, level, status, text, reason } = requirement;
  const names = { classname: `rangecheck.${id.split(".")[0]}`, name: id };
  const trust = report.on_trust.find((it) => it.requirement === id);
  if (status === "pass") return { ...names, output: trust && `on_trust: ${trust.reason}` };
  const example = exampleOf(report, id);
  const cause = report.causes.find(({ related }) => related.includes(id))?.requirement;
  const related = report.causes.find((it) => it.requirement === id)?.related ?? [];
  const found = `${cause ? `follows from ${cause}: ` : ""}${example ? summaryOf(example) : text}`;
  const detail = [
    text,
    ...(related.length > 0 ? [`This cause also fails ${related.join(", ")}.`] : []),
    ...(status === "waived" ? [hiddenBy(requirement, report)] : status === "fail" && reason ? [reason] : []),
    ...(example ? ["", ...failureLines(example, "usual")] : []),
  ].join("\n");
  if (status === "fail" && level === "must") {
    return { ...names, outcome: { kind: "failure", message: found, detail } };
  }
  const message =
    status === "fail" ? `failed, but a should does not gate: ${found}` : `${standing(requirement)}: ${reason}`;
  return { ...names, outcome: { kind: isUntestedMust(requirement) ? "error" : "skipped", message, detail } };
}

function element({ classname, name, output, outcome }: TestCase): Markup {
  const start = markup`    <testcase classname="${classname}" name="${name}"`;
  if (!outcome) return output ? markup`${start}><system-out>${output}</system-out></testcase>\n` : markup`${start}/>\n`;
  return markup`${start}>
      <${outcome.kind} message="${oneLine(outcome.message)}">${outcome.detail}</${outcome.kind}>
    </testcase>\n`;
}

/** One test case for each requirement, with the causes first, and one more for each problem of the run. */
export function renderJUnit(report: Report): string {
  const { causes, failedMusts, notTried } = outline(report);
  const ordered = new Set([...[...causes, ...failedMusts].map((it) => it.requirement), ...report.requirements]);
  const cases = [
    ...[...ordered].map((requirement) => caseOf(requirement, report)),
    ...report.problems.map(
      (message, index): TestCase => ({
        classname: "rangecheck.run",
        name: `problem ${index + 1}`,
        outcome: { kind: "failure", message, detail: message },
      }),
    ),
  ];
  const count = (kind: string): number => cases.filter(({ outcome }) => outcome?.kind === kind).length;
  const totals = markup`tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}" time="${report.duration_ms / 1000}"`;
  const properties = Object.entries({
    verdict: report.verdict,
    profiles: report.profiles.join(","),
    seed: report.seed,
    effort: report.effort,
    grounds: grounds(report),
    causes: causes.map(({ requirement }) => requirement.id).join(","),
    retried_calls: (report.retries?.unavailable ?? 0) + (report.retries?.dropped ?? 0),
    on_trust: report.on_trust.map(({ requirement }) => requirement).join(","),
    not_tried: notTried.join("\n"),
    target: targetName(report),
    ...(report.target.inferred && { inferred: report.target.inferred.join("\n") }),
    suite_version: report.suite.version,
    spec_sha256: report.suite.spec_sha256,
  }).map(([name, value]) => markup`      <property name="${name}" value="${value}"/>\n`);
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="rangecheck" ${totals}>
  <testsuite name="rangecheck" ${totals} timestamp="${report.started_at}">
    <properties>
${properties}    </properties>
${cases.map(element)}  </testsuite>
</testsuites>
`.source;
}
