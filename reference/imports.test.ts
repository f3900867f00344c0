import { build } from "esbuild";
import { expect, test } from "vitest";
import { packageFile } from "../spec/installation.ts";

test.for([
  ["index.js", ["@aws-sdk/client-s3", "@aws-sdk/lib-storage", "@photostructure/sqlite", "p-limit", "pg", "zod"]],
  ["client/index.js", ["@noble/hashes"]],
  ["client/node/index.js", ["@noble/hashes"]],
])("all that reference/%s can import, early or late, is free of the test tools", async ([entry, packages]) => {
  const options = { bundle: true, write: false, metafile: true, platform: "node", format: "esm", packages: "external" };
  const { inputs } = (await build({ ...options, entryPoints: [packageFile(`dist/reference/${entry}`)] })).metafile;
  expect(Object.keys(inputs).filter((file) => !/dist\/(reference|spec)\//.test(file))).toEqual([]);
  const outside = Object.values(inputs).flatMap(({ imports }) => imports.filter(({ external }) => external));
  const names = outside
    .map(({ path }) => /^(@[^/]+\/)?[^/]+/.exec(path)[0])
    .filter((name) => !name.startsWith("node:"));
  expect([...new Set(names)].sort()).toEqual(packages);
});
