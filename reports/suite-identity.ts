import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packageFile, VERSION } from "../spec/installation.ts";
import { SPEC_SHA256 } from "../spec/requirements.ts";
import type { Observations } from "../spec/schemas/report.ts";

const FOLDERS = [
  "dist/reports",
  "dist/reports/html",
  "dist/reports/html/bundle",
  "dist/spec/judges",
  "dist/spec/schemas",
];

let identity: Observations["suite"] | undefined;

function hashOfBuild(): string {
  const hash = createHash("sha256");
  for (const folder of FOLDERS.map(packageFile)) {
    for (const name of readdirSync(folder).sort())
      if (/\.(js|css)$/.test(name)) hash.update(readFileSync(join(folder, name)));
  }
  return hash.digest("hex");
}

/** Two commits can share a version and a spec, and yet render a report differently. The build tells them apart. */
export function suiteIdentity(): Observations["suite"] {
  identity ??= { version: VERSION, spec_sha256: SPEC_SHA256, build: hashOfBuild() };
  return identity;
}
