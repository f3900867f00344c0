import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// By the package's own name, which works from source and from dist/ alike.
const require = createRequire(import.meta.url);

export const VERSION: string = require("rangecheck/package.json").version;

/** The path of a file of this package, such as "dist/reference/cli/bin.js". */
export const packageFile = (path: string): string => join(dirname(require.resolve("rangecheck/package.json")), path);
