import { hash, randomBytes } from "node:crypto";
import type { Database } from "./database.ts";
import { Refusal } from "./refusal.ts";

/** Who a token names. It says nothing of whether the grant still stands: `admit` does. */
export interface Caller {
  token_hash: string;
  workspace: string;
  principal: string;
}

/** Grants, tokens and policy revisions. */
export class Access {
  constructor(readonly database: Database) {}

  async grant(workspace: string, principal: string): Promise<string> {
    const token = `rc_${randomBytes(32).toString("base64url")}`;
    await this.database.commit(() =>
      this.database.run(
        "INSERT INTO tokens (token_hash, workspace, principal) VALUES (?, ?, ?)",
        hash("sha256", token),
        workspace,
        principal,
      ),
    );
    return token;
  }

  withdraw(workspace: string, principal: string): Promise<void> {
    return this.database.commit(() =>
      this.database.run("UPDATE tokens SET withdrawn = 1 WHERE workspace = ? AND principal = ?", workspace, principal),
    );
  }

  changePolicy(workspace: string): Promise<void> {
    return this.database.commit(() =>
      this.database.run(
        "INSERT INTO policies VALUES (?, 1) ON CONFLICT DO UPDATE SET revision = revision + 1",
        workspace,
      ),
    );
  }

  authenticate(token: string | undefined): Caller {
    const caller = this.database.get<Caller>(
      "SELECT token_hash, workspace, principal FROM tokens WHERE token_hash = ?",
      hash("sha256", token ?? ""),
    );
    if (!caller) throw new Refusal("unauthenticated", "The bearer token is missing or unknown.");
    return caller;
  }

  /** Refuses a caller whose grant is withdrawn, and returns its workspace's current policy revision. */
  admit(caller: Caller): number {
    const granted = this.database.get<{ revision: number | null }>(
      "SELECT revision FROM tokens LEFT JOIN policies USING (workspace) WHERE token_hash = ? AND NOT withdrawn",
      caller.token_hash,
    );
    if (!granted) throw new Refusal("scope_denied", "The grant has been withdrawn.");
    return granted.revision ?? 0;
  }
}
