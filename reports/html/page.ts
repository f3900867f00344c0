import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { packageFile } from "../../spec/installation.ts";
import type { Traces } from "../../spec/schemas/evidence.ts";
import type { Report, Verdict } from "../../spec/schemas/report.ts";
import type { Digests } from "../folder.ts";
import { type Content, Markup, markup } from "../markup.ts";
import { effortSpent, grounds, outline, retried, tally, targetName } from "../outline.ts";
import { UsageError } from "../usage-error.ts";
import { coverageSection, resourcesSection } from "./coverage.ts";
import { failuresSection } from "./failures.ts";
import { ledgerSection } from "./ledger.ts";
import { matrixSection } from "./matrix.ts";
import { facts, note, SIGNS, type Tone } from "./parts.ts";
import { scenarioSection } from "./scenario.ts";

const MAX_FAILURES_IN_BANNER = 12;
const TONES: Record<Verdict, Tone> = { qualified: "good", accepted: "info", failed: "bad", incomplete: "unknown" };

function bundled(name: string): string {
  const path = packageFile(`dist/reports/html/bundle/${name}`);
  if (!existsSync(path)) throw new UsageError(`${path} is missing. Run \`npm run build\`, which bundles it.`);
  return readFileSync(path, "utf8");
}

function banner(report: Report): Markup {
  const tone = TONES[report.verdict];
  const failed = outline(report).failedMusts.map(
    ({ requirement: { id } }) => markup`<a href="#failure-${id}"><code>${id}</code></a> `,
  );
  return markup`<header class="${tone}"><p class="brand">rangecheck</p>
<h1><span class="sign" aria-hidden="true">${SIGNS[tone]}</span>${report.verdict}</h1>
<p class="grounds">${grounds(report)}.</p>
${failed.length > 0 && markup`<p class="links">${failed.slice(0, MAX_FAILURES_IN_BANNER)}${failed.length > MAX_FAILURES_IN_BANNER && "…"}</p>`}
${facts([
  ["Target", markup`<bdi>${targetName(report)}</bdi>, over ${report.target.transport}`],
  ...(report.target.inferred ?? []).map((it): [string, Content] => ["Inferred", markup`<bdi>${it}</bdi>`]),
  ["Profiles", report.profiles.join(", ")],
  ["Musts", tally(report, "must")],
  ["Shoulds", tally(report, "should")],
  ["Run", effortSpent(report)],
  ...(report.retries ? [["Retried", retried(report)] as [string, Content]] : []),
])}</header>`;
}

function provenance({ suite, target, started_at, effort }: Report, digests: Digests): Markup {
  return markup`<div class="card">${facts([
    ["Started", started_at],
    ["Suite", `rangecheck ${suite.version}, effort ${effort}`],
    ["Capabilities", target.capabilities.join(", ") || "none declared"],
    ["Spec SHA-256", markup`<code>${suite.spec_sha256}</code>`],
    ["report.json SHA-256", markup`<code>${digests.report}</code>`],
    ["evidence.json SHA-256", markup`<code>${digests.evidence}</code>`],
  ])}</div>
${note(markup`<code>rangecheck verify</code> shows that this folder is complete and consistent. Nothing is signed, so it does not show who made it.`)}`;
}

/** One file that needs no network. Only the replay needs its script. */
export function renderPage(report: Report, traces: Traces, digests: Digests): string {
  const all: [id: string, title: string, content: Markup | undefined][] = [
    ["findings", "Findings", failuresSection(report, traces)],
    ["requirements", "Requirements", matrixSection(report)],
    ["coverage", "Coverage", coverageSection(report)],
    ["resources", "Resources", resourcesSection(report)],
    ["scenario", "Fixed scenario", scenarioSection(traces.scenario)],
    ["ledger", "Ledger", ledgerSection(traces.scenario)],
    ["evidence", "Evidence", provenance(report, digests)],
  ];
  const sections = all.filter(([, , content]) => content);
  const script = bundled("main.js");
  const scriptHash = createHash("sha256").update(script).digest("base64");
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
<title>${report.verdict}: ${targetName(report)} · rangecheck</title>
<style>${new Markup(bundled("styles.css"))}</style>
</head>
<body>
${banner(report)}
<nav aria-label="Sections">${sections.map(([id, title]) => markup`<a href="#${id}">${title}</a>`)}</nav>
<main>
${sections.map(([id, title, content]) => markup`<section id="${id}"><h2>${title}</h2>\n${content}</section>\n`)}</main>
<script>${new Markup(script)}</script>
</body>
</html>
`.source;
}
