import { hash, randomBytes } from "node:crypto";
import { checkGrant, noSuchArtifact } from "./admission.ts";
import { Interruption, Refusal } from "./refusal.ts";
import type { Artifact, Caller, Facts, Lookup, Records } from "./storage.ts";

/** A bearer token of our own, or the way to ask a host who is calling. */
export type Credential = string | undefined | (() => Promise<Caller | undefined>);

/** Grants and tokens. */
export class Access {
  constructor(private readonly records: Records) {}

  async grant(workspace: string, principal: string, secret: Buffer = randomBytes(32)): Promise<string> {
    const token = `rc_${secret.toString("base64url")}`;
    await this.records.addToken(workspace, principal, hash("sha256", token));
    return token;
  }

  async authenticate(credential: Credential = ""): Promise<Caller> {
    const caller = await (typeof credential === "string"
      ? this.records.findToken(hash("sha256", credential))
      : credential());
    if (!caller) throw new Refusal("unauthenticated", "The bearer token is missing or unknown.");
    return caller;
  }

  /** After I/O, in which a grant may have ended: asks the host again, if there is one, and then the store. */
  async lookUpAgain(lookup: Lookup): Promise<Facts> {
    const { host } = lookup.caller;
    if (host) checkGrant({ withdrawn: !(await host.stillAllows()) });
    return this.records.lookUp(lookup);
  }

  /** Why a reading failed. A deletion can take the bytes from under it, which must not pass for damage or an outage. */
  async explain(error: unknown, caller: Caller, { artifact_id }: Artifact): Promise<unknown> {
    if (error instanceof Interruption) return error;
    const facts = await this.records.lookUp({ caller, artifact_id }).catch(() => undefined);
    return facts && !facts.artifact ? noSuchArtifact() : error;
  }

  /** Refuses a caller whose grant is withdrawn by now. */
  async admit(caller: Caller): Promise<void> {
    checkGrant(await this.lookUpAgain({ caller }));
  }
}
