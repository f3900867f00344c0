import { fileClass } from "../../fixtures/generators/served-files.ts";
import type { Finding } from "../../spec/judges/finding.ts";
import { codingOf, type Representation } from "../../spec/judges/http/exchange.ts";
import { parseRange } from "../../spec/judges/http/fields.ts";
import type { RequirementId } from "../../spec/requirements.ts";
import { Inconclusive, Overdue, Violation } from "../engine/check.ts";
import type { ExecutedContext } from "../engine/executor.ts";
import { type Step, StepLog } from "../engine/step-log.ts";
import { type Answer, isSound, type Question } from "./answer.ts";
import { IDENTITY, type RemoteFile } from "./remote-file.ts";
import { Script, showRequest, showResponse } from "./show.ts";
import type { Site } from "./site.ts";

/** Each costs a restart, so after this many a check stops at its first. */
const MOST_CRASHES = 10;
const MOST_SINGLED_OUT = 5;

/** What one case acts on. A failed requirement does not stop it, so that one bug hides no other. */
export class HttpContext implements ExecutedContext {
  readonly steps = new StepLog();
  log?: string;

  constructor(
    readonly site: Site,
    readonly signal: AbortSignal,
  ) {}

  /** The representation that a plain GET gives. */
  async whole(file: RemoteFile, accept = IDENTITY): Promise<Representation> {
    if (accept !== IDENTITY) await this.whole(file);
    const known = file.whole(accept);
    if (known) return known;
    const blame = file.served.version ? "http.one-version" : undefined;
    const answer = await this.send(file, { fields: { "Accept-Encoding": accept }, blame }, undefined, true);
    const { response, fault, ruling } = answer;
    if (response && response.status < 300 && !fault) file.learn(accept, response);
    const learnt = file.whole(accept);
    if (learnt) return learnt;
    throw ruling.findings[0] ? new Violation(ruling.findings[0]) : new Inconclusive("it serves an earlier version");
  }

  /** Sends a request about a file whose plain GET is known, and reports whatever is wrong with the answer. */
  async ask(name: string, question: Question): Promise<Answer> {
    const file = this.site.file(name);
    await this.whole(file, question.fields?.["Accept-Encoding"]);
    return this.send(file, question);
  }

  /** Asks as a control, for a later request to be compared with. It is a step only if it fails. */
  async passes(name: string, question: Question): Promise<boolean> {
    const file = this.site.file(name);
    await this.whole(file, question.fields?.["Accept-Encoding"]);
    return isSound(await this.send(file, question, undefined, true));
  }

  /** `reproduce` is for a case in which more than this one request matters. */
  async send(
    file: RemoteFile,
    question: Question,
    reproduce?: (answer: Answer) => string,
    quiet = false,
  ): Promise<Answer> {
    const { site } = this;
    const answer = await site.examiner.ask(file, question, this.signal);
    const { request, response, ruling, fault, crash } = answer;
    for (const id of ruling.exercised) site.exercised.add(id);
    site.hasSentPartial ||= response?.status === 206;
    if (quiet && ruling.findings.length === 0) return answer;
    if (!isSound(answer) && !fault && (await this.failsSingly(file, request.fields.Range))) return answer;

    const asked = (): string => site.hide(showRequest(file.served, request));
    const step: Step = {
      text: () => `${asked()} → ${response?.status ?? "no response"}`,
      exchange: () => ({ request: asked(), response: site.hide(showResponse(answer)) }),
    };
    this.steps.add(step);
    this.classify(file, answer);
    const script = ruling.findings.length > 0 ? reproduce?.(answer) : undefined;
    const findings = ruling.findings.map((found) =>
      this.presented(found, script ?? this.reproduction(file, question, answer, found)),
    );
    const [first] = findings;
    if (crash || fault?.kind === "late") this.log = site.hide(crash?.log ?? site.origin.log?.() ?? "");
    site.crashes += crash ? 1 : 0;
    if (first && (fault?.kind === "late" || fault?.kind === "unreachable" || (crash && site.crashes > MOST_CRASHES)))
      throw new Overdue(first);
    this.steps.report(findings, step);
    return answer;
  }

  script(file: RemoteFile): Script {
    return new Script(this.site.origin.stage(file.served), file.served, file.isOurs);
  }

  /** For what only several answers together show. The message holds no number. */
  demand(requirement: RequirementId, holds: boolean, found: Omit<Finding, "requirement" | "kind">): boolean {
    this.site.exercised.add(requirement);
    if (!holds) this.steps.report([this.presented({ ...found, requirement, kind: found.message }, found.reproduce)]);
    return holds;
  }

  close(): void {}

  /** Reports a bug that one of several ranges shows by itself, as that is the smaller case. */
  private async failsSingly(file: RemoteFile, range = ""): Promise<boolean> {
    const specs = /^bytes=\d*-\d*(, ?\d*-\d*)+$/.test(range) ? range.split(/[=,] ?/).slice(1) : [];
    for (const spec of specs.slice(0, MOST_SINGLED_OUT))
      if (!isSound(await this.send(file, { fields: { Range: `bytes=${spec}` } }, undefined, true))) return true;
    return false;
  }

  private presented(found: Finding, reproduce?: string): Finding {
    const { site } = this;
    const [expected = "", actual = ""] = [found.expected, found.actual].map((text) => site.hide(text));
    return { ...found, expected, actual, reproduce: reproduce && site.origin.secrets.hide(reproduce) };
  }

  private reproduction(file: RemoteFile, { hangUpAfter }: Question, answer: Answer, { requirement }: Finding): string {
    const { request } = answer;
    const accept = request.fields["Accept-Encoding"];
    const script = this.script(file).remember(file.whole(accept), accept);
    if (answer.crash && hangUpAfter !== undefined) script.add(`${script.curl(request, "-sL")} | head -c 1 | cksum`);
    if (requirement === "http.independent") {
      const others = script.curl({ method: "GET", fields: { Range: "bytes=1-" } }, "-sL -o /dev/null");
      script.add(
        `for round in $(seq 50); do ${others} & ${script.curl(request, "-sL")} | cksum; done | sort | uniq -c`,
      );
    }
    return script.ending(answer);
  }

  private classify({ served }: RemoteFile, { request, response }: Answer): void {
    const { Range: asked, ...others } = request.fields;
    const range = asked === undefined ? undefined : parseRange(asked, served.size);
    const valid = range?.form === "valid" ? range : undefined;
    const form = valid && (valid.spans.length === 0 ? "unsatisfiable" : valid.count > 1 ? "several" : valid.kinds[0]);
    this.steps.reach("range", form ?? range?.form ?? "none");
    this.steps.reach("file size", fileClass(served));
    this.steps.reach("method", request.method);
    for (const name of Object.keys(others)) if (name.startsWith("If-")) this.steps.reach("condition", name);
    if (!response) return;
    this.steps.reach("status", `${response.status}`);
    this.steps.reach("content coding", codingOf(response.fields) === IDENTITY ? "none" : "compressed");
  }
}
