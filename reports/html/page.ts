import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { packageFile } from "../../spec/installation.ts";
import type { Traces } from "../../spec/schemas/evidence.ts";
import type { Report, Verdict } from "../../spec/schemas/report.ts";
import type { Digests } from "../folder.ts";
import { type Content, Markup, markup } from "../markup.ts";
import { figures, grounds, outline, targetName } from "../outline.ts";
import { UsageError } from "../usage-error.ts";
import { coverageSection, resourcesSection } from "./coverage.ts";
import { findingsSection, headline } from "./findings.ts";
import { ledgerSection } from "./ledger.ts";
import { facts, note, SIGNS, type Tone } from "./parts.ts";
import { requirementsSection } from "./requirements.ts";
import { scenarioSection } from "./scenario.ts";

const MAX_CAUSES_IN_BANNER = 5;
const TONES: Record<Verdict, Tone> = { qualified: "good", accepted: "info", failed: "bad", incomplete: "unknown" };

function bundled(name: string): string {
  const path = packageFile(`dist/reports/html/bundle/${name}`);
  if (!existsSync(path)) throw new UsageError(`${path} is missing. Run \`npm run build\`, which bundles it.`);
  return readFileSync(path, "utf8");
}

/** Links to the causes. One alone needs none, since its card comes next. */
function causeLinks(report: Report): Content {
  const { causes } = outline(report);
  const links = causes
    .slice(0, MAX_CAUSES_IN_BANNER)
    .map(
      ({ requirement: { id }, example }) =>
        markup`<li><a href="#failure-${id}"><code>${id}</code></a> ${headline(example)}</li>`,
    );
  const more = causes.length - links.length;
  return causes.length > 1 && markup`<ol class="causes">${links}</ol>${more > 0 && note(`And ${more} more below.`)}`;
}

const inferred = ({ target }: Report): [string, Content][] =>
  target.inferred?.length ? [["Inferred", target.inferred.map((it) => markup`<bdi>${it}</bdi><br>`)]] : [];

function banner(report: Report): Markup {
  const tone = TONES[report.verdict];
  return markup`<header class="${tone}"><p class="brand">rangecheck · <bdi>${targetName(report)}</bdi>, over ${report.target.transport}</p>
<h1><span class="sign" aria-hidden="true">${SIGNS[tone]}</span>${report.verdict}</h1>
<p class="grounds">${grounds(report)}.</p>
${causeLinks(report)}
${facts([["Profiles", report.profiles.join(", ")], ...figures(report), ...inferred(report)])}</header>`;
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
${note(markup`<code>rangecheck verify</code> shows that this folder is complete and consistent. It shows who made it only with <code>--key</code>, for a run that was signed.`)}`;
}

/** One file that needs no network. Without its script it lacks only the search, the Copy buttons and the replay. */
export function renderPage(report: Report, traces: Traces, digests: Digests): string {
  const all: [id: string, title: string, content: Markup | undefined][] = [
    ["findings", "Findings", findingsSection(report, traces)],
    ["requirements", "Requirements", requirementsSection(report)],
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
