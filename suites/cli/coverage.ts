import { collectCodeCoverage, coverageEnvironment } from "../../reports/code-coverage.ts";
import { plain } from "../../reports/text.ts";
import { UsageError } from "../../reports/usage-error.ts";
import type { CodeCoverage } from "../../spec/schemas/report.ts";
import { temporaryDirectory } from "../targets/cleanup.ts";
import type { CoverageOptions } from "./options.ts";

export interface CoverageMeasurement {
  /** The variables that the subject must be started with. */
  environment: Record<string, string>;
  /** Call it once the subject has stopped. */
  measure(directory: string): Promise<CodeCoverage>;
}

export function beginCoverage(options: CoverageOptions, launches = false): CoverageMeasurement {
  if (!launches) throw new UsageError("--coverage needs a Node target that rangecheck launches itself.");
  const { coverageInclude: include = [], coverageLines: lines = 0, coverageBranches: branches = 0 } = options;
  const v8Directory = temporaryDirectory().path;
  return {
    environment: coverageEnvironment(v8Directory),
    async measure(directory) {
      const { coverage, text } = await collectCodeCoverage({
        v8Directory,
        directory,
        include,
        thresholds: { lines, branches },
      });
      console.log(plain(text));
      return coverage;
    },
  };
}
