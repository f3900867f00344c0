import { UsageError } from "../../reports/usage-error.ts";
import { cut } from "../../spec/judges/finding.ts";
import type { Profile } from "../../spec/requirements.ts";
import type { Observations } from "../../spec/schemas/report.ts";
import { Inconclusive } from "../engine/check.ts";
import { Executor } from "../engine/executor.ts";
import type { Attempt, OpenOptions, Pace, Subject } from "../engine/subject.ts";
import { type Feature, type HttpCheck, LACKS } from "./check.ts";
import { checksFor } from "./checks/index.ts";
import { HttpContext } from "./context.ts";
import { UNTRACED_CRASH } from "./faults.ts";
import { type Contact, firstContact } from "./first-contact.ts";
import { type HttpConfig, openOrigin } from "./origins/index.ts";
import { Site } from "./site.ts";

/** A few of them only wait for the next second. */
const DEFAULT_JOBS = 10;
/** Generated cases of each check, on a resource that is not ours. */
const MODEST_CASES = 3;
const TOLD: Feature[] = ["HEAD", "multipart", "Last-Modified", "compression", "digests", "replaced files"];

/** An HTTP file server, as the engine's subject. */
export class HttpSubject implements Subject<HttpCheck> {
  readonly profiles: Profile[] = ["http"];
  readonly checks: HttpCheck[];
  private readonly executor: Executor<HttpContext>;
  private readonly begun = new Set<HttpCheck>();

  private constructor(
    private readonly site: Site,
    private readonly contact: Contact,
    jobs = DEFAULT_JOBS,
  ) {
    site.features = contact.features;
    this.checks = checksFor(contact.files);
    this.executor = new Executor(jobs, (_alone, signal) => new HttpContext(site, signal));
  }

  /** Rejects with a UsageError if the server does not start, or does not serve its files. */
  static async open(config: HttpConfig, options: OpenOptions): Promise<HttpSubject> {
    const origin = await openOrigin(config, options);
    try {
      const site = new Site(origin, options.timeScale);
      return new HttpSubject(site, await firstContact(site), options.jobs);
    } catch (error) {
      await origin.close();
      throw error instanceof Inconclusive ? new UsageError(`First contact failed: ${error.message}.`) : error;
    }
  }

  inapplicable(check: HttpCheck): string | undefined {
    const lacking = check.requires?.find((feature) => !this.contact.features.has(feature));
    return lacking && !this.leftOut(check) ? LACKS[lacking] : undefined;
  }

  leftOut({ writes }: HttpCheck): string | undefined {
    return writes && !this.site.origin.replace ? "it needs files of its own, so give --root too" : undefined;
  }

  pace({ examples = [], atOnce = 3 }: HttpCheck): Pace {
    return { atOnce, most: this.site.origin.replace ? undefined : examples.length + MODEST_CASES };
  }

  async execute(check: HttpCheck, given: unknown, signal: AbortSignal): Promise<Attempt[]> {
    this.begun.add(check);
    const attempts = await this.executor.execute(check, given, signal);
    return attempts.map((it) => ({
      ...it,
      costly: it.costly || (check.replaces && it.findings.length > 0),
      tentative: it.findings.some(({ message }) => message === UNTRACED_CRASH),
    }));
  }

  observations(): Pick<Observations, "target" | "uncredited" | "resources"> {
    const { features, software = "" } = this.contact;
    const { origin } = this.site;
    const told = TOLD.filter((it) => origin.replace || it !== "replaced files");
    const tag = features.has("a strong ETag") ? ["a strong ETag"] : features.has("an ETag") ? ["a weak ETag"] : [];
    const capabilities = [...tag, ...told.filter((it) => features.has(it))];
    const lacking = [...(tag.length > 0 ? [] : ["an ETag"]), ...told.filter((it) => !features.has(it))];
    const inferred = Object.entries({ "It offers": capabilities, "It does without": lacking }).flatMap(
      ([words, list]) => (list.length > 0 ? [`${words}: ${list.join(", ")}.`] : []),
    );
    const version = software && `(${cut(this.site.hide(software), 60)})`;
    const target = { name: origin.name, version, transport: "http", capabilities, inferred };
    return { target, uncredited: this.uncredited(), resources: {} };
  }

  async close(): Promise<void> {
    this.executor.close();
    await this.site.origin.close();
  }

  /** A requirement passes only if its situation arose. */
  private uncredited(): Record<string, string> {
    const { exercised, hasSentPartial } = this.site;
    const needed = [...this.begun].filter(({ supplementary }) => !supplementary);
    return Object.fromEntries(
      needed.flatMap(({ covers, ranged }) =>
        covers.flatMap((id) => {
          if (ranged && !hasSentPartial) return [[id, "the server never answered 206"]];
          return exercised.has(id) ? [] : [[id, "no answer of the server put it to the test"]];
        }),
      ),
    );
  }
}
