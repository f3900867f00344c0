// The last step of the build. The MCP SDK's packages take 25 MB, of which we run a small part, so that part is bundled.
// So is `fetch`, whose two dozen modules would take a tenth of a small download's time to load.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";

const PACKAGE_OF_FILE = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

for (const module of ["reference/edges/sdk", "suites/targets/mcp/sdk", "reference/cli/fetch"]) {
  const { metafile } = buildSync({
    entryPoints: [`dist/${module}.js`],
    allowOverwrite: true,
    outfile: `dist/${module}.js`,
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20",
    // `fetch` loads the server's modules only to get a token for another workspace.
    external: ["zod", ...(module.endsWith("fetch") ? ["./server.js"] : [])],
    metafile: true,
    logLevel: "warning",
  });
  rmSync(`dist/${module}.js.map`, { force: true });
  const packages = new Set(Object.keys(metafile.inputs).flatMap((file) => PACKAGE_OF_FILE.exec(file) ?? []));
  const notices = [...packages].map((folder) => {
    const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    if (!licence) throw new Error(`${name} has no licence file to ship with it.`);
    return `${name} ${version}\n\n${readFileSync(join(folder, licence), "utf8")}`;
  });
  writeFileSync(`dist/${module}.LICENSES.txt`, notices.join("\n\n"));
}
