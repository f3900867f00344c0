import { recipeOf, type ServedFile } from "../../fixtures/generators/served-files.ts";
import { cut } from "../../spec/judges/finding.ts";
import type { HttpRequest, Representation } from "../../spec/judges/http/exchange.ts";
import { parseContentRange, validatorsOf } from "../../spec/judges/http/fields.ts";
import type { Answer } from "./answer.ts";
import { type Staging, singleQuoted } from "./origins/origin.ts";
import { IDENTITY } from "./remote-file.ts";

/** No other is shown, since it might hold a cookie or a signed URL. */
const SHOWN_FIELDS = ["Content-Range", "Content-Length", "Content-Encoding", "ETag", "Last-Modified"];
const MOST_SHOWN = 200;
const MOST_PRINTED_BYTES = 1_000;

const fieldsOf = ({ fields }: HttpRequest): [string, string][] =>
  Object.entries(fields).filter(([, value]) => value !== IDENTITY);

export const showRequest = ({ name }: ServedFile, request: HttpRequest): string =>
  [`${request.method} ${name}`, ...fieldsOf(request).map((field) => cut(field.join(": "), MOST_SHOWN))].join(" | ");

export function showResponse({ response, fault }: Answer): string {
  if (!response) return `no response: ${fault?.detail}`;
  const { status, fields, content, complete } = response;
  const shown = SHOWN_FIELDS.flatMap((name) => {
    const value = fields.get(name.toLowerCase());
    return value === undefined ? [] : [`${name}: ${cut(value, MOST_SHOWN)}`];
  });
  const ending = complete ? "" : `, and then ${fault?.detail ?? "no more was read"}`;
  return [status, ...shown, `${content.length} bytes${ending}`].join(" | ");
}

/** A shell script that does what a case did, with `curl`. */
export class Script {
  private readonly lines: string[] = [];
  /** The server will give the file other validators when it is made again, so the script asks for them. */
  private readonly variables = new Map<string, string>();

  constructor(
    private readonly staging: Staging,
    private readonly file: ServedFile,
    private readonly isOurs: boolean,
  ) {}

  /** Names the validators that a later request uses. */
  remember(whole: Representation | undefined, accept = IDENTITY): this {
    const { tag } = validatorsOf(whole?.fields);
    const date = whole?.fields?.get("last-modified");
    const negotiation = accept === IDENTITY ? "" : ` -H ${singleQuoted(`Accept-Encoding: ${accept}`)}`;
    const ask = (name: string): string =>
      `curl -sL -o /dev/null -w '%header{${name}}'${negotiation} ${this.staging.url}`;
    if (tag?.opaque) this.define(tag.opaque, "tag", `${ask("etag")} | cut -d '"' -f 2`);
    if (date) this.define(date, "date", ask("last-modified"));
    return this;
  }

  replace(next: ServedFile, isLater: boolean): this {
    const rename = 'mv "$file.new" "$file"';
    this.lines.push(...(isLater ? ["sleep 2"] : []), ...recipeOf(next, '"$file.new"'), rename);
    this.lines.push(...(this.staging.afterChange ?? []));
    return this;
  }

  add(...lines: string[]): this {
    this.lines.push(...lines);
    return this;
  }

  curl(request: HttpRequest, flags: string): string {
    const headers = fieldsOf(request).map(([name, value]) => `-H ${this.withVariables(name, value)}`);
    return ["curl", flags, ...headers, this.staging.url].join(" ");
  }

  /** The script so far, and then the request. What is long or binary is summed, beside the sum that it should have. */
  ending({ request, response }: Answer): string {
    if (request.method === "HEAD") return this.text(this.curl(request, "-sSIL"));
    if (this.isOurs && this.file.name.endsWith(".txt") && this.file.size <= MOST_PRINTED_BYTES)
      return this.text(this.curl(request, "-sSiL"));
    const span = parseContentRange(response?.fields.get("content-range"));
    const source = this.isOurs ? 'cat "$file"' : `curl -sL ${this.staging.url}`;
    const rest = (from: number): string => (this.isOurs ? `tail -c +${from} "$file"` : `${source} | tail -c +${from}`);
    const slice = span && `${rest(span.first + 1)} | head -c ${span.last - span.first + 1} | cksum`;
    const isComparable = !response?.fields.has("content-encoding") && (span || response?.status === 200);
    const right = isComparable ? [slice ?? `${source} | cksum`] : [];
    return this.text(
      `got=$(mktemp); ${this.curl(request, '-sSL -D - -o "$got"')}`,
      'cksum < "$got"; rm "$got"',
      ...right,
    );
  }

  text(...last: string[]): string {
    const all = [...this.staging.before, ...this.lines, ...last, ...(this.staging.after ?? [])];
    const isUnused = (line: string): boolean =>
      [...this.variables.values()].some(
        (name) => line.startsWith(`${name}=`) && !all.some((other) => other.includes(`"$${name}"`)),
      );
    return all.filter((line) => !isUnused(line)).join("\n");
  }

  private define(value: string, name: string, command: string): void {
    this.variables.set(value, name);
    this.lines.push(`${name}=$(${command})`);
  }

  private withVariables(field: string, value: string): string {
    const line = `${field}: ${value}`;
    const isIn = (text: string): boolean => value === text || value.includes(`"${text}`);
    const [known, name] = [...this.variables].find(([text]) => isIn(text)) ?? [];
    if (known === undefined) return singleQuoted(line);
    const at = value === known ? line.length - known.length : line.indexOf(`"${known}`) + 1;
    const rest = line.slice(at + known.length);
    return `${singleQuoted(line.slice(0, at))}"$${name}"${rest && singleQuoted(rest)}`;
  }
}
