import { fieldsFor } from "../../fixtures/generators/http-conditions.ts";
import { spread } from "../../fixtures/generators/http-ranges.ts";
import { CHANGING, FILES, PRECOMPRESSED, type ServedFile, SMALL_TEXT } from "../../fixtures/generators/served-files.ts";
import { UsageError } from "../../reports/usage-error.ts";
import { CODINGS } from "../../spec/judges/http/content.ts";
import { digestIn } from "../../spec/judges/http/digests.ts";
import { codingOf, type HttpRequest, type HttpResponse, type RequestFields } from "../../spec/judges/http/exchange.ts";
import { type Validators, validatorsOf } from "../../spec/judges/http/fields.ts";
import { isMultipart } from "../../spec/judges/http/multipart.ts";
import { poll } from "../targets/clock.ts";
import { type Feature, LACKS } from "./check.ts";
import { WANT_DIGESTS } from "./checks/codings.ts";
import type { Outcome } from "./connection.ts";
import { MOST_OF_A_RESOURCE, SAMPLE_BYTES } from "./examiner.ts";
import { withoutCredentials } from "./origins/secrets.ts";
import { IDENTITY, RemoteFile } from "./remote-file.ts";
import type { Site } from "./site.ts";

/** A server may cache what it knows of a file for a moment. */
const CHANGE_WAIT_MS = 2_200;
const RESOURCE: ServedFile = { name: "the resource", size: 0 };
const PROBE_TRIES = 3;

export interface Contact {
  /** The files that the checks draw from. */
  files: ServedFile[];
  features: Set<Feature>;
  /** Its `Server` field. */
  software?: string;
}

async function probe(
  site: Site,
  file: ServedFile,
  request: Partial<HttpRequest>,
  mostBytes = SAMPLE_BYTES,
): Promise<Outcome> {
  const whole = { method: request.method ?? "GET", fields: { "Accept-Encoding": IDENTITY, ...request.fields } };
  const address = await site.origin.addressOf(file);
  for (let tries = 1; ; tries++) {
    const outcome = await site.transport.send(address, whole, { mostBytes });
    if (!outcome.fault || outcome.fault.kind === "late") return outcome;
    if ((await site.origin.revive?.(0)) || tries === PROBE_TRIES) return outcome;
  }
}

function refusal(site: Site, { name }: ServedFile, { response, fault }: Outcome): UsageError {
  const { origin } = site;
  const target = URL.parse(response?.fields.get("location") ?? "");
  const cause = fault ? `failed: ${fault.detail}` : `got ${response?.status}`;
  const hint = target?.protocol.startsWith("http")
    ? ` It redirects to ${withoutCredentials(target.href)}, and rangecheck follows no redirect to another origin.`
    : response?.status === 404 && origin.replace
      ? " The server must serve the files that rangecheck wrote, by their names."
      : /CERT|UNABLE_TO_VERIFY/.test(fault?.detail ?? "")
        ? " To trust a certificate of your own, name its file in NODE_EXTRA_CA_CERTS."
        : "";
  return new UsageError(
    site.hide(`A plain GET of ${name} at ${origin.name} ${cause}.${hint}\n${origin.log?.() ?? ""}`.trim()),
  );
}

/** The one resource of `--url URL`, as its full GET gives it. */
function adoptResource(site: Site, response: HttpResponse): ServedFile {
  const { content, complete, fields } = response;
  const size = complete ? content.length : Number(fields.get("content-length"));
  if (codingOf(fields) !== IDENTITY)
    throw new UsageError("The resource comes only compressed, so its bytes are unknown.");
  if (!Number.isSafeInteger(size)) throw new UsageError("The resource is over 64 MiB, and has no Content-Length.");
  const bytes = { length: size, subarray: (start: number, end: number) => content.subarray(start, end) };
  const file = site.adopt(new RemoteFile({ ...RESOURCE, size }, bytes, false));
  file.learn(IDENTITY, response);
  return file.served;
}

async function revalidates(site: Site, file: ServedFile, validators: Validators): Promise<boolean> {
  for (const conditions of [{ "If-None-Match": "its tag" }, { "If-Modified-Since": "its date" }] as const) {
    const { response } = await probe(site, file, { fields: fieldsFor(conditions, validators) });
    if (response?.status === 304) return true;
  }
  return false;
}

async function seesReplacements(site: Site): Promise<boolean> {
  if (!site.origin.replace) return true;
  const file = site.file(CHANGING.probe.name);
  const pathNow = async (): Promise<string> => (await site.origin.addressOf(file.served)).url.pathname;
  const [{ response: before }, path] = [await probe(site, file.served, {}), await pathNow()];
  await site.replace(file, file.served.size + 1);
  const hasChanged = async (): Promise<boolean> => {
    const { response } = await probe(site, file.served, {});
    if (!before || !response) return true;
    const isSame = (name: string): boolean => response.fields.get(name) === before.fields.get(name);
    const isDescribedAsBefore =
      before.fields.has("content-length") && ["content-length", "etag", "last-modified"].every(isSame);
    // It keeps to the listing that it made at its start, and no strong tag vouches for the bytes.
    if (isDescribedAsBefore && validatorsOf(response.fields).tag?.weak !== false) return false;
    return !response.content.equals(before.content);
  };
  // A driver that gives each version a URL of its own replaces nothing.
  return path === (await pathNow()) && poll(hasChanged, CHANGE_WAIT_MS * Math.max(site.timeScale, 1));
}

/** Finds what the server offers. It judges nothing: where a probe goes wrong, the checks apply, and report that. */
export async function firstContact(site: Site): Promise<Contact> {
  const isOurs = site.origin.replace !== undefined;
  const plain = await probe(site, isOurs ? SMALL_TEXT : RESOURCE, {}, isOurs ? SAMPLE_BYTES : MOST_OF_A_RESOURCE);
  const { response, fault } = plain;
  if (fault && isOurs && fault.kind !== "unreachable")
    return { files: FILES, features: new Set(Object.keys(LACKS) as Feature[]) };
  if (fault || (response?.status !== 200 && !(isOurs && response?.status === 206)))
    throw refusal(site, isOurs ? SMALL_TEXT : RESOURCE, plain);

  const files = isOurs ? FILES : [adoptResource(site, response)];
  const tried = isOurs ? [SMALL_TEXT, PRECOMPRESSED, ...FILES.slice(-4, -2)] : files;
  // A server may offer a thing for some files only, or only now and then.
  const offers = async (
    fieldsOf: (size: number) => RequestFields,
    shows: (it: HttpResponse) => boolean,
  ): Promise<boolean> => {
    for (const file of tried) {
      const outcome = await probe(site, file, { fields: fieldsOf(file.size) });
      if (outcome.response ? shows(outcome.response) : true) return true;
    }
    return false;
  };
  const hasDigest = (it: HttpResponse): boolean => digestIn(it, "Repr-Digest") + digestIn(it, "Content-Digest") !== "";
  const ranges = (count: number) => (size: number) => ({ Range: `bytes=${spread(count, size, 2).join(",")}` });
  site.hasSentPartial = await offers(ranges(1), (it) => it.status === 206);
  const head = await probe(site, files[0] ?? SMALL_TEXT, { method: "HEAD" });
  const { tag, modified } = validatorsOf(response.fields);
  const offered: Record<Feature, boolean> = {
    multipart:
      (await offers(ranges(2), (it) => isMultipart(it.fields))) ||
      (await offers(ranges(3), (it) => isMultipart(it.fields))),
    HEAD: ![400, 401, 403, 404, 405, 501].includes(head.response?.status ?? 0),
    "an ETag": tag !== undefined,
    "a strong ETag": tag?.weak === false,
    "Last-Modified": modified !== undefined,
    "a validator field": response.fields.has("etag") || response.fields.has("last-modified"),
    "a validator": tag !== undefined || modified !== undefined,
    "a strong validator": tag?.weak === false || modified !== undefined,
    "a 304": await revalidates(site, files[0] ?? SMALL_TEXT, { tag, modified }),
    compression: await offers(
      () => ({ "Accept-Encoding": CODINGS.join(", ") }),
      (it) => codingOf(it.fields) !== IDENTITY,
    ),
    digests:
      (await offers(() => WANT_DIGESTS, hasDigest)) ||
      (await offers((size) => ({ ...WANT_DIGESTS, ...ranges(1)(size) }), hasDigest)),
    "replaced files": await seesReplacements(site),
    "a sparse file": site.origin.hasSparse,
  };
  const features = new Set((Object.keys(offered) as Feature[]).filter((feature) => offered[feature]));
  return { files, features, software: response.fields.get("server") };
}
