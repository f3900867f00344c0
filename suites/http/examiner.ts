import { MIB } from "../../fixtures/generators/binary.ts";
import { fieldsFor } from "../../fixtures/generators/http-conditions.ts";
import { keyOf } from "../../spec/judges/finding.ts";
import { type HttpRequest, Ruling } from "../../spec/judges/http/exchange.ts";
import { validatorsOf } from "../../spec/judges/http/fields.ts";
import { judgeAmong } from "../../spec/judges/http/judge.ts";
import { Inconclusive } from "../engine/check.ts";
import { Gate } from "../engine/gate.ts";
import { type Answer, blamed, isAboutContent, type Question, unrepeated } from "./answer.ts";
import { judgeCrash, judgeFault } from "./faults.ts";
import type { Crash, Origin } from "./origins/origin.ts";
import { IDENTITY, type RemoteFile } from "./remote-file.ts";
import type { Transport } from "./transport.ts";

/** How much is read of the sparse file, and of a resource that is not ours. */
export const SAMPLE_BYTES = 256 * 1024;
export const MOST_OF_A_RESOURCE = 64 * MIB;
const CRASH_WAIT_MS = 50;
/** A server may drop any one connection, so only a request that it drops every time counts. */
const MOST_TRIES = 4;

/** Asks and judges. Before it accuses, it asks again with nothing else under way, and with the file's validators afresh. */
export class Examiner {
  private readonly gate = new Gate();
  private readonly confirmed = new Set<string>();

  constructor(
    private readonly origin: Origin,
    private readonly transport: Transport,
  ) {}

  async ask(file: RemoteFile, question: Question, signal: AbortSignal): Promise<Answer> {
    const { hangUpAfter, meanwhile } = question;
    // No other request may be the cause of what a hang-up or a replacement brings about.
    const first = await (hangUpAfter !== undefined || meanwhile
      ? this.gate.alone(() => this.askAlone(file, question, signal))
      : this.gate.shared(() => this.askOnce(file, question, signal)));
    const isKnown = first.response && first.ruling.findings.every((found) => this.confirmed.has(keyOf(found)));
    if (isKnown || meanwhile || first.crash || first.fault?.kind === "late") return first;
    return this.gate.alone(() => this.askAgain(file, question, first, signal));
  }

  private async askAgain(file: RemoteFile, question: Question, first: Answer, signal: AbortSignal): Promise<Answer> {
    const crash = first.fault && (await this.origin.revive?.(0));
    const accept = question.fields?.["Accept-Encoding"] ?? IDENTITY;
    const hadChanged = await this.refresh(file, accept, signal);
    const again = await this.askAlone(file, { ...question, connection: undefined }, signal);
    if (crash && !again.crash) judgeCrash(again, crash, false);
    if (again.fault && !again.crash) for (const found of again.ruling.findings) this.confirmed.add(keyOf(found));
    if (again.fault || again.crash) return again;

    const { findings } = again.ruling;
    if (findings.length > 0) {
      if (await this.refresh(file, accept, signal)) {
        const isStable = file.isOurs && accept === IDENTITY;
        findings.splice(0, Infinity, ...findings.filter((found) => isStable && isAboutContent(found)));
        if (findings.length === 0) throw new Inconclusive("its validators or its contents change between requests");
      }
      for (const found of findings) this.confirmed.add(keyOf(found));
      return again;
    }
    const isComparable = !hadChanged && first.basis === this.basisOf(file, accept);
    return (isComparable && unrepeated(first, again, question)) || again;
  }

  private basisOf(file: RemoteFile, accept: string): string {
    const fields = file.whole(accept)?.fields;
    return `${fields?.get("etag")} ${fields?.get("last-modified")}`;
  }

  private async askAlone(file: RemoteFile, question: Question, signal: AbortSignal, tries = 1): Promise<Answer> {
    const earlier = await this.origin.revive?.(0);
    const answer = await this.askOnce(file, question, signal);
    const crash = answer.response?.complete ? undefined : await this.origin.revive?.(CRASH_WAIT_MS);
    if (answer.fault?.kind === "broken" && !crash && !earlier && tries < MOST_TRIES)
      return this.askAlone(file, question, signal, tries + 1);
    if (crash ?? earlier) judgeCrash(answer, (crash ?? earlier) as Crash, crash !== undefined);
    return answer;
  }

  /** Tells whether the plain GET gives something else than it did. */
  private async refresh(file: RemoteFile, accept: string, signal: AbortSignal): Promise<boolean> {
    let hasChanged = false;
    for (const coding of new Set([IDENTITY, accept])) {
      if (!file.whole(coding)) continue;
      const request: HttpRequest = { method: "GET", fields: { "Accept-Encoding": coding } };
      const sending = { mostBytes: file.isOurs ? mostOf(file) : MOST_OF_A_RESOURCE, signal };
      const { response, fault } = await this.transport.send(await this.origin.addressOf(file.served), request, sending);
      if (response && response.status >= 400) throw new Inconclusive(`a plain GET now gets ${response.status}`);
      if (response?.status === 200 && !fault) hasChanged = file.learn(coding, response) || hasChanged;
    }
    return hasChanged;
  }

  private async askOnce(file: RemoteFile, question: Question, signal: AbortSignal): Promise<Answer> {
    const { method = "GET", conditions = {}, connection, meanwhile, blame } = question;
    const fields = { "Accept-Encoding": IDENTITY, ...question.fields };
    const validators = validatorsOf(file.whole(fields["Accept-Encoding"])?.fields);
    const basis = this.basisOf(file, fields["Accept-Encoding"]);
    const request = { method, fields: { ...fields, ...fieldsFor(conditions, validators) } };
    const isSampled = !file.isOurs && file.whole(fields["Accept-Encoding"]) !== undefined;
    const hangUpAfter =
      question.hangUpAfter ?? (file.isOurs ? undefined : isSampled ? SAMPLE_BYTES : MOST_OF_A_RESOURCE);
    const sending = { mostBytes: hangUpAfter ?? mostOf(file), connection, meanwhile, signal };
    const outcome = await this.transport.send(await this.origin.addressOf(file.served), request, sending);

    const { response } = outcome;
    const fault = meanwhile && response && outcome.fault?.kind === "broken" ? undefined : outcome.fault;
    const candidates = response && !fault ? file.candidates(request, response) : [];
    const ruling = response && candidates.length > 0 ? judgeAmong(candidates, request, response) : new Ruling();
    const answer = { request, response, fault, ruling, basis };
    judgeFault(answer, hangUpAfter === undefined ? mostOf(file) : Infinity);
    if (blame && response) ruling.exercised.add(blame);
    return blame ? blamed(answer, blame, meanwhile && "a replacement during the response") : answer;
  }
}

const mostOf = ({ served }: RemoteFile): number => 2 * served.size + MIB;
