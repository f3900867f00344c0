import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { homedir, machine } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import type { Installed, Packages, SurveyRow } from "../../../fixtures/survey/row.ts";

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "rangecheck-survey");

const run = (cwd: string, program: string, args: string[]): Promise<unknown> =>
  promisify(execFile)(program, args, { cwd, maxBuffer: 2 ** 26 });

async function installInto(folder: string, { npm, debian, conda }: Packages): Promise<void> {
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  if (npm) await run(folder, "npm", ["install", "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund", ...npm]);
  if (debian) {
    // Unpacking needs no root, and starts no service.
    await run(folder, "apt-get", ["download", ...debian]);
    for (const archive of (await readdir(folder)).filter((name) => name.endsWith(".deb")))
      await run(folder, "dpkg-deb", ["--extract", archive, "debian"]);
  }
  if (conda) {
    const channel = ["--override-channels", "--channel", "conda-forge"];
    await run(folder, "micromamba", ["create", "--yes", "--prefix", join(folder, "conda"), ...channel, ...conda]);
  }
}

/** Installs a row's packages in a cache outside the repository, unless they are there. */
export async function install({ packages, files = {} }: Pick<SurveyRow, "packages" | "files">): Promise<Installed> {
  const folder = join(CACHE, hash("sha256", JSON.stringify(packages)).slice(0, 16));
  const marker = join(folder, "complete");
  if (!existsSync(marker)) {
    await rm(folder, { recursive: true, force: true });
    await mkdir(folder, { recursive: true });
    await installInto(folder, packages);
    await writeFile(marker, JSON.stringify(packages));
  }
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);

  const programs = ["node_modules/.bin", "conda/bin", "debian/usr/sbin", "debian/usr/bin", "debian/bin"];
  const environment = {
    PATH: [...programs.map((path) => join(folder, path)), process.env.PATH].join(delimiter),
    LD_LIBRARY_PATH: join(folder, `debian/usr/lib/${machine()}-linux-gnu`),
  };
  return { folder, environment };
}
