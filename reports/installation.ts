import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const packageFile = createRequire(import.meta.url).resolve("rangecheck/package.json");

export const SUITE_VERSION: string = JSON.parse(readFileSync(packageFile, "utf8")).version;

/** The path of a built file of reports/, whether this module runs from dist/ or from source. */
export const builtFile = (name: string): string => join(dirname(packageFile), "dist", "reports", name);
