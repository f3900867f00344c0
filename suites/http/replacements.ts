import type { Representation, RequestFields } from "../../spec/judges/http/exchange.ts";
import { Inconclusive } from "../engine/check.ts";
import { poll } from "../targets/clock.ts";
import type { Answer } from "./answer.ts";
import { isSound } from "./answer.ts";
import type { HttpContext } from "./context.ts";
import { IDENTITY, type RemoteFile } from "./remote-file.ts";
import type { Script } from "./show.ts";

/** A server may cache what it knows of a file for a moment. */
const CHANGE_WAIT_MS = 3_000;
const blame = "http.one-version";

/** The replacements of one file in one case, with the script that repeats them. */
export class Replacements {
  readonly script: Script;
  /** The server served an earlier version for a while. */
  wasLate = false;
  private hasReplaced = false;

  constructor(
    readonly context: HttpContext,
    readonly file: RemoteFile,
  ) {
    this.script = context.script(file);
  }

  /** Gives the version that a client has begun to download. The request fills whatever the server caches for it. */
  async begin(fields: RequestFields): Promise<Representation> {
    const whole = await this.context.whole(this.file);
    const { request } = await this.ask(fields);
    this.script.remember(whole).add(this.script.curl(request, "-sL -o /dev/null"));
    return whole;
  }

  ask(fields: RequestFields, quiet = false): Promise<Answer> {
    return this.context.send(this.file, { fields, blame }, (answer) => this.script.ending(answer), quiet);
  }

  /** Replaces the file, and waits until the new version is served. Undefined if an answer was of neither version. */
  async replace(size: number, isLater: boolean): Promise<{ answer: Answer; earlierTags: string[] } | undefined> {
    const { context, file, script } = this;
    const tags = [file.whole()?.fields?.get("etag")];
    if (!this.hasReplaced) this.noteWhole();
    this.hasReplaced = true;
    script.add(script.curl({ method: "GET", fields: {} }, "-sSL -D - -o /dev/null"));
    await context.site.replace(file, size);
    script.replace(file.served, isLater);
    context.steps.add(`replace it by ${size} other bytes${isLater ? ", in a later second" : ""}`);

    const look = async (): Promise<Answer | undefined> => {
      const answer = await this.ask({}, true);
      if (!answer.response || !isSound(answer) || file.isCurrent(answer.response)) return answer;
      this.wasLate = true;
      tags.push(answer.response.fields.get("etag"));
      return undefined;
    };
    const answer = await poll(look, CHANGE_WAIT_MS * Math.max(context.site.timeScale, 1), context.signal);
    if (!answer) throw new Inconclusive("the server went on serving the earlier version of a replaced file");
    if (!answer.response || !isSound(answer)) return undefined;
    file.learn(IDENTITY, answer.response);
    this.noteWhole();
    return { answer, earlierTags: tags.flatMap((it) => it ?? []) };
  }

  /** Replaces the file while the server is sending it. */
  async askAcross(fields: RequestFields): Promise<void> {
    const { context, file, script } = this;
    const reproduce = ({ request }: Answer): string =>
      script
        .add(`${script.curl(request, "-sSL")} | { sleep 3; cksum; } & reader=$!; sleep 1`)
        .add(`tail -c +${fields.Range ? 2 : 1} "$file" | cksum`)
        .replace(file.served, false)
        .text(`tail -c +${fields.Range ? 2 : 1} "$file" | cksum`, "wait $reader");
    const meanwhile = (): Promise<void> => {
      context.steps.add(`replace ${file.served.name} once the next response has begun`);
      return context.site.replace(file, file.served.size);
    };
    await context.send(file, { fields, blame, meanwhile }, reproduce);
  }

  private noteWhole(): void {
    const tag = this.file.whole()?.fields?.get("etag");
    this.context.steps.add(this.context.site.hide(`GET ${this.file.served.name} → 200${tag ? `, ETag: ${tag}` : ""}`));
  }
}
