import { hash } from "node:crypto";
import { once } from "node:events";
import { createReadStream, utimesSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { pathToFileURL } from "node:url";
import { keyOf, type Recipe, textOf } from "../../fixtures/generators/text-files.ts";
import type { FileText } from "../../spec/judges/paging/file-text.ts";
import { ReaderFolder } from "../targets/reader-folder.ts";
import type { PATH_FORMS } from "./settings.ts";

export type PathForm = (typeof PATH_FORMS)[number];

/** A file that a case needs. Without a name it gets one from its recipe. */
export interface Wanted {
  recipe: Recipe;
  name?: string;
}

export interface GeneratedFile extends Required<Wanted> {
  /** As it is, and then as readers see it that normalise its line ends. */
  texts: FileText[];
}

/** A file is this old when it is written, so that a replacement has another time on any clock. */
const AGE_SECONDS = 3_600;

/** The generated files, and the ways to name one to a reader. */
export class Files {
  readonly folder: ReaderFolder;
  private readonly written = new Map<string, GeneratedFile>();
  private server?: Promise<Server>;

  constructor(
    root: string | undefined,
    private readonly extension = ".txt",
  ) {
    this.folder = new ReaderFolder(root);
  }

  nameOf({ recipe, name = `f${hash("sha256", keyOf(recipe)).slice(0, 10)}` }: Wanted): string {
    return `${name}.${this.extension.replace(/^\./, "")}`;
  }

  has(wanted: Wanted): boolean {
    return this.written.has(this.nameOf(wanted));
  }

  /** Writes the file unless it is there. */
  provide(wanted: Wanted): GeneratedFile {
    const name = this.nameOf(wanted);
    const known = this.written.get(name);
    if (known) return known;
    const file = this.replace(name, wanted.recipe);
    const time = Date.now() / 1000 - AGE_SECONDS;
    utimesSync(this.folder.pathOf(name), time, time);
    return file;
  }

  replace(name: string, recipe: Recipe): GeneratedFile {
    const text = textOf(recipe);
    const file = { name, recipe, texts: text.interpretations() };
    this.folder.write(name, Buffer.from(text.bytes, "latin1"));
    this.written.set(name, file);
    return file;
  }

  async pathOf(name: string, form: PathForm): Promise<string> {
    const relative = this.folder.segmentsOf(name).join("/");
    if (form === "relative" || form === "rooted") return form === "rooted" ? `/${relative}` : relative;
    if (form === "absolute") return this.folder.pathOf(name);
    if (form === "file") return pathToFileURL(this.folder.pathOf(name)).href;
    this.server ??= this.serve();
    return `http://127.0.0.1:${((await this.server).address() as AddressInfo).port}/${encodeURIComponent(name)}`;
  }

  async close(): Promise<void> {
    (await this.server)?.close().closeAllConnections();
    await this.folder.remove();
  }

  /** Serves the generated files, and nothing else, to a reader of URLs. */
  private async serve(): Promise<Server> {
    const server = createServer(({ url }, response) => {
      const name = [...this.written.keys()].find((it) => `/${encodeURIComponent(it)}` === url);
      response.writeHead(name ? 200 : 404, { "content-type": "text/plain; charset=utf-8" });
      if (name)
        createReadStream(this.folder.pathOf(name))
          .on("error", () => response.destroy())
          .pipe(response);
      else response.end("Not found");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    return server;
  }
}
