import type { Trace } from "../../spec/schemas/evidence.ts";
import type { Report } from "../../spec/schemas/report.ts";
import { markup } from "../markup.ts";
import { renderReport } from "../terminal.ts";

export function renderPage(report: Report, _scenario: Trace | undefined): string {
  const text = renderReport(report, { color: false, directory: "." });
  return markup`<!doctype html><meta charset="utf-8"><title>${report.verdict}</title><pre>${text}</pre>`.source;
}
