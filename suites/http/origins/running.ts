import { resolve } from "node:path";
import { quote } from "shell-quote";
import type { ServedFile } from "../../../fixtures/generators/served-files.ts";
import { type Origin, singleQuoted } from "./origin.ts";
import { REDACTED, Secrets, withoutCredentials } from "./secrets.ts";
import { folderRecipe, ServedFolder } from "./served-folder.ts";

const noteOn = (shown: string): string[] =>
  shown.includes(REDACTED) ? [`: Put the credentials back in place of ${REDACTED}.`] : [];

function under(base: string, segments: string[]): URL {
  const url = new URL(base);
  url.pathname = [url.pathname.replace(/\/$/, ""), ...segments].join("/");
  return url;
}

/** `rangecheck http --url BASE --root DIR`. */
export function folderOrigin(base: string, root: string): Origin {
  const folder = new ServedFolder(root);
  const secrets = new Secrets();
  return {
    name: withoutCredentials(base),
    secrets,
    hasSparse: folder.hasSparse,
    addressOf: async ({ name }: ServedFile) => secrets.address(under(base, folder.segmentsOf(name))),
    replace: async (file) => folder.put(file),
    stage(file) {
      const shown = withoutCredentials(under(base, ["FOLDER-OF-THE-RUN", file.name]).href);
      const url = shown.split("FOLDER-OF-THE-RUN").map(singleQuoted).join('"$(basename "$root")"');
      const makeFolder = `mktemp -d ${quote([resolve(root, "rangecheck-XXXXXX")])}`;
      return { before: [...noteOn(shown), ...folderRecipe(file, makeFolder)], url, after: ['rm -r "$root"'] };
    },
    close: () => folder.remove(),
  };
}

/** `rangecheck http --url URL`. */
export function resourceOrigin(url: string): Origin {
  const secrets = new Secrets();
  const address = secrets.address(new URL(url));
  const name = withoutCredentials(url);
  return {
    name,
    secrets,
    hasSparse: false,
    addressOf: async () => address,
    stage: () => ({ before: noteOn(name), url: singleQuoted(name) }),
    close: async () => {},
  };
}
