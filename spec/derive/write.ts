import { writeFileSync } from "node:fs";
import { DERIVED_DIRECTORY, derivedFiles } from "./files.ts";

for (const [name, text] of derivedFiles()) writeFileSync(new URL(name, DERIVED_DIRECTORY), text);
