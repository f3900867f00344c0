import { quote } from "shell-quote";
import { keyOf } from "../../fixtures/generators/text-files.ts";
import { cut, type Fields, type Finding } from "../../spec/judges/finding.ts";
import { fault, showContent } from "../../spec/judges/paging/fault.ts";
import { type Judgement, judgeRead } from "../../spec/judges/paging/read.ts";
import type { Reading } from "../../spec/judges/paging/reading.ts";
import { type Values, type Window, windowOf } from "../../spec/judges/paging/window.ts";
import { Inconclusive, Overdue, Violation } from "../engine/check.ts";
import { StepLog } from "../engine/step-log.ts";
import type { Connection, Exchange } from "./connection.ts";
import type { GeneratedFile, Wanted } from "./files.ts";
import { NoAnswer } from "./reader.ts";
import type { Way } from "./way.ts";

const MOST_PRINTED_BYTES = 100;

export interface Judged extends Reading, Judgement {
  window?: Window;
  /** Makes a finding about this call. */
  blame(found: Finding): Violation;
}

/** A command that writes the file. */
function making({ name, recipe, texts: [text] }: GeneratedFile): string {
  const { bytes = "", tag } = text ?? {};
  if (tag === "") return `# There is no file ${name}.`;
  const isPrintable = bytes.length <= MOST_PRINTED_BYTES && /^[\w~\n]*$/.test(bytes);
  const command = isPrintable
    ? `printf '${bytes.replaceAll("\n", "\\n")}'`
    : `npx rangecheck pages --print-file '${keyOf(recipe)}'`;
  return `${command} > ${quote([name])}`;
}

/** What one case acts on. */
export class PagingContext {
  readonly steps = new StepLog();
  /** The interpretations of each file that all its answers so far agree with. */
  private readonly kept = new Map<GeneratedFile, GeneratedFile["texts"]>();

  constructor(
    readonly connection: Connection,
    readonly ways: Way[],
  ) {}

  file(wanted: Wanted): GeneratedFile {
    const { lengths = "marks alone", letters = "ASCII", ends = "lf", lines, noLastEnd } = wanted.recipe;
    this.steps.reach("lines", lines === 0 ? "none" : lengths);
    this.steps.reach("letters", letters);
    this.steps.reach("line ends", noLastEnd ? "none at the end" : ends);
    const file = this.connection.provide(wanted);
    this.steps.reach("file size", `below 2^${4 * Math.ceil(Math.log2((file.texts[0]?.size ?? 0) + 2) / 4)} bytes`);
    return file;
  }

  /** Calls the reader and judges its answer, but leaves it to the caller to blame. */
  async call(way: Way, file: GeneratedFile, values: Values, further?: Fields): Promise<Judged> {
    const called = (input: unknown): string =>
      `${this.connection.reader.tool.name} ${JSON.stringify(input).replaceAll(this.connection.files.folder.path, "{root}")}`;
    const about = (found: Finding, input: unknown): Finding => ({
      ...found,
      kind: `${way.addressing.kind}: ${found.kind}`,
      reproduce: `${making(file)}\n${called(input)}`,
    });
    const exchange = await this.connection.call(way, file, values, further).catch((error): Exchange => {
      if (!(error instanceof NoAnswer)) throw error;
      const { input } = error as { input?: Fields };
      this.steps.add(called(input));
      const found = fault("paging.answers", error.kind, `no whole answer: ${error.kind}`, "an answer", error.message);
      throw new (error.kind === "hung" ? Overdue : Violation)(about(found, input));
    });
    const { input, answer } = exchange;
    const texts = (this.kept.get(file) ?? file.texts).map((text) => {
      const [reading, window] = [exchange.reading(text), further ? undefined : windowOf(way.addressing, values, text)];
      return { ...reading, ...judgeRead(reading, window, way), window };
    });
    const lawful = texts.filter((it) => !it.fault && !it.falseTotal);
    if (lawful.length > 0)
      this.kept.set(
        file,
        lawful.map((it) => it.file),
      );
    const judged = lawful[0] ?? texts.find((it) => !it.fault) ?? (texts[0] as (typeof texts)[number]);
    const response = (): string =>
      cut(JSON.stringify(answer.texts.length > 0 ? answer.texts.join("\n") : answer.data) ?? "", 300);
    this.steps.add({
      text: () => `${called(input)} gave ${showContent(judged)}`,
      exchange: () => ({ request: called(input), response: response() }),
    });
    this.steps.reach("window", `${way.addressing.kind} in ${way.addressing.unit ?? "its own pages"}`);
    return { ...judged, blame: (found) => new Violation(about(found, input)) };
  }

  /** A lawful call. It stops the case if the answer is wrong. */
  async read(way: Way, file: GeneratedFile, values: Values, further?: Fields): Promise<Judged> {
    const judged = await this.call(way, file, values, further);
    if (judged.fault) throw judged.blame(judged.fault);
    if (judged.falseTotal) this.steps.report([judged.blame(judged.falseTotal).breach as Finding]);
    return judged;
  }

  /** Tests each way, so that a fault of one hides none of another. The case counts if any of them reaches its end. */
  async eachWay(suits: (way: Way) => boolean, test: (way: Way) => Promise<unknown>): Promise<void> {
    const stops: Error[] = [];
    const ways = this.ways.filter(suits);
    for (const way of ways) {
      await test(way).catch((error) => {
        if (error instanceof Overdue || !(error instanceof Violation || error instanceof Inconclusive)) throw error;
        if (error instanceof Violation) this.steps.report([error.breach as Finding]);
        stops.push(error);
      });
    }
    if (stops.length < ways.length) return;
    const stop = stops.findLast((it) => it instanceof Violation) ?? stops[0];
    throw stop instanceof Violation && stop !== stops.at(-1)
      ? new Inconclusive(`its cases stop at the failure of ${stop.breach.requirement}`)
      : stop;
  }

  close(): void {}
}
