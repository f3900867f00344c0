import { hash } from "node:crypto";
import { ID_PATTERN } from "../../spec/patterns.ts";
import type { Credential } from "../core/access.ts";
import type { Caller } from "../core/storage.ts";

/** A caller, in the host's own ids. All the principals of a workspace may read its outputs and its ledger. */
export interface Identity {
  workspace: string;
  principal: string;
}

/** What a call came with. */
export interface Presented {
  /** The bearer token. */
  token?: string;
  /** There are none on stdio. A stream has only `authorization`, made from its first frame. */
  headers: Headers;
  /** What the MCP SDK was given by the host's own middleware. */
  authInfo?: { token: string; clientId: string; scopes: string[]; extra?: Record<string, unknown> };
}

/** Names the caller, or gives nothing for one who is unknown or no longer allowed. */
export type Identify = (presented: Presented) => Identity | undefined | null | Promise<Identity | undefined | null>;

/** A server that has mounted the protocol. */
export interface Host {
  prefix: string;
  identify: Identify;
}

const MAX_ID_LENGTH = 256;
/** Begins every derived UUID. An id that begins so is mapped too, so no user can choose the UUID of another. */
const DERIVED = "72636964";

/** A lower-case UUID stands for itself. Any other id maps to a stable UUID of version 8. */
export function uuidOf(kind: "workspace" | "principal", id: string): string {
  if (typeof id !== "string" || id === "" || id.length > MAX_ID_LENGTH) {
    throw new TypeError(`A ${kind} is a string of 1 to ${MAX_ID_LENGTH} characters, not ${JSON.stringify(id)}.`);
  }
  if (ID_PATTERN.test(id) && !id.startsWith(DERIVED)) return id;
  const digits = hash("sha256", JSON.stringify([kind, id]));
  return digits.replace(/^(.{4})(.{3})(.{3})(.{12}).*/, `${DERIVED}-$1-8$2-8$3-$4`);
}

export const bearerToken = (authorization?: string | null): string | undefined =>
  /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];

export function headersOf(given: Record<string, string | string[] | undefined>): Headers {
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(given)) {
    // HTTP/2 lists its pseudo-headers too.
    if (!name.startsWith(":")) for (const value of [values].flat()) headers.append(name, value);
  }
  return headers;
}

export function credentialOf({ identify }: Pick<Host, "identify">, presented: Presented): Credential {
  return async (): Promise<Caller | undefined> => {
    const identity = await identify(presented);
    if (!identity) return undefined;
    const { workspace, principal } = identity;
    const stillAllows = async (): Promise<boolean> => {
      const now = await identify(presented);
      return now?.workspace === workspace && now.principal === principal;
    };
    const id = uuidOf("principal", principal);
    const host = { name: id === principal ? undefined : principal, stillAllows };
    return { workspace: uuidOf("workspace", workspace), principal: id, host };
  };
}

/** Any web page may open a WebSocket with the user's cookies, so the upgrade's own headers are never passed on. */
export function streamCredential(host: Host, token: string): Credential {
  const fitsHeader = /^[!-~]+$/.test(token);
  return credentialOf(host, { token, headers: new Headers(fitsHeader ? { authorization: `Bearer ${token}` } : {}) });
}
