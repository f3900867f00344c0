import type { Fields } from "../../spec/judges/finding.ts";
import type { FileText } from "../../spec/judges/paging/file-text.ts";
import { type Reading, readingOf } from "../../spec/judges/paging/reading.ts";
import type { Answer } from "../../spec/judges/paging/unpack.ts";
import type { Addressing, Values } from "../../spec/judges/paging/window.ts";
import type { Files, GeneratedFile, PathForm, Wanted } from "./files.ts";
import { NoAnswer, type Reader } from "./reader.ts";
import { type Argument, inputOf } from "./schema.ts";
import { type Way, windowArguments } from "./way.ts";

type Route = Omit<Way, "style" | "addressing"> & { addressing?: Addressing };

export interface Exchange {
  input: Fields;
  answer: Answer;
  /** The answer, taken apart against one interpretation of the file. */
  reading(text?: FileText): Reading;
}

/** Calls a reader on generated files, and starts it again where it has exited or cannot see a new file. */
export class Connection {
  arguments: Argument[] = [];
  path?: Argument;
  form: PathForm = "absolute";
  fixed: Fields = {};
  /** It sees only the files that were there at its start. */
  isFrozen = false;
  private readonly ownNames = new Map<string, Promise<string>>();
  private isStale = false;
  private lost?: Reader;
  private starting?: Promise<void>;

  constructor(
    readonly files: Files,
    public reader: Reader,
    private readonly start: () => Promise<Reader>,
  ) {}

  provide(wanted: Wanted): GeneratedFile {
    if (this.isFrozen && !this.files.has(wanted)) this.isStale = true;
    return this.files.provide(wanted);
  }

  async call(route: Route, file: GeneratedFile, values: Values, further: Fields = {}): Promise<Exchange> {
    if (this.isStale) this.starting = this.restart();
    await this.starting;
    const path = await this.pathOf(file);
    const alone = values.cursor === undefined ? undefined : route.cursorAlone;
    const input = inputOf(this.arguments, {
      ...(this.path && alone !== "without a path" && { [this.path.name]: this.path.isList ? [path] : path }),
      ...this.fixed,
      ...windowArguments(route, alone ? { cursor: values.cursor } : values),
      ...further,
    });
    const { reader } = this;
    const answer = await reader.call(input).catch((error) => {
      const isLost = error instanceof NoAnswer && (error.kind === "gone" || error.kind === "hung");
      // Of several calls that one exit ends, only the first starts it again.
      if (isLost && reader !== this.lost) [this.isStale, this.lost] = [true, reader];
      throw Object.assign(error, { input });
    });
    const { addressing = { kind: "cursor", base: 0 } } = route;
    const names = [path, this.files.folder.pathOf(file.name), file.name, this.files.folder.path];
    const reading = (text = file.texts[0] as FileText): Reading =>
      readingOf({ file: text, names, addressing, values }, answer);
    return { input, answer, reading };
  }

  async close(): Promise<void> {
    await this.reader.close().finally(() => this.files.close());
  }

  private async restart(): Promise<void> {
    this.isStale = false;
    this.ownNames.clear();
    await this.reader.close();
    this.reader = await this.start();
  }

  private pathOf({ name, texts }: GeneratedFile): Promise<string> {
    const { nameOf } = this.reader;
    if (!nameOf) return this.files.pathOf(name, this.form);
    const exists = texts[0]?.tag !== "";
    const known = this.ownNames.get(name) ?? nameOf(exists ? this.files.folder.pathOf(name) : undefined);
    this.ownNames.set(name, known);
    return known;
  }
}
