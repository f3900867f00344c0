import type { KeyObject } from "node:crypto";
import { join, resolve, sep } from "node:path";
import type { Signer } from "../../reports/attestation.ts";
import { readKey } from "../../reports/keys.ts";
import { UsageError } from "../../reports/usage-error.ts";
import { outOf, type QualifyOptions } from "./options.ts";

/**
 * Takes out of this process's environment, which every target inherits, each variable that holds the key or names its
 * file. A CI job's secret is such a variable, and so is the command line that npm passes to a script.
 */
function hideFromTargets(key: KeyObject, file: string): void {
  const body = key.export({ type: "pkcs8", format: "der" }).toString("base64");
  for (const [name, value = ""] of Object.entries(process.env)) {
    const holdsKey = value.includes(body) || Buffer.from(value, "base64").includes(body);
    // The whole path may have spaces in it, and may be the start of another.
    const namesFile =
      value.split(/[\s"'=]+/).some((word) => resolve(word) === file) ||
      value.split(file).some((after, index) => index > 0 && !/^[\w./-]/.test(after));
    if (holdsKey || namesFile) delete process.env[name];
  }
}

/**
 * The key of `--sign`, or else of the config file. Call it before any target starts. A replay leaves the config's key
 * alone, since whoever debugs a failure seldom has it.
 */
export async function signerOf(
  options: Pick<QualifyOptions, "sign" | "out" | "replay">,
  configured?: string,
): Promise<Signer | undefined> {
  const path = options.sign ?? (options.replay === undefined ? configured : undefined);
  if (path === undefined) return undefined;
  const key = await readKey(path, "private");
  const out = outOf(options);
  if (resolve(path).startsWith(join(resolve(out), sep)))
    throw new UsageError(
      `The key ${path} is inside --out ${out}, and would be published with the report. Move it away.`,
    );
  hideFromTargets(key, resolve(path));
  return { key };
}
