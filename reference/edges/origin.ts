import { isIP } from "node:net";
import { Refusal } from "../core/refusal.ts";
import type { Incoming } from "./http.ts";

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/;

function isTrusted({ hostname }: URL): boolean {
  const allowed = (process.env.RANGECHECK_ALLOWED_HOSTS ?? "").toLowerCase().split(/[\s,]+/);
  return LOOPBACK.test(hostname) || (hostname !== "" && allowed.includes(hostname));
}

/** A rebound page names the very port that it dials. Another port is a proxy's, and an address cannot be rebound. */
function mayBeRebound(host: URL, ownPort: number | undefined): boolean {
  return Number(host.port || 80) === ownPort && !isIP(host.hostname.replace(/^\[|\]$/g, "")) && !isTrusted(host);
}

function forbidden(header: string): Refusal {
  const remedy = "To allow its host name, list that in RANGECHECK_ALLOWED_HOSTS.";
  return new Refusal("scope_denied", `The request's ${header} is not this machine's. ${remedy}`, 403);
}

/** Throws a refusal with status 403 for a request that a web page of another site may have sent, as by DNS rebinding. */
export function checkOrigin({ headers, socket }: Incoming): void {
  if (headers.origin !== undefined) {
    const origin = URL.parse(headers.origin);
    if (!origin || !isTrusted(origin)) throw forbidden("Origin");
  }
  const host = URL.parse(`http://${headers.host ?? "localhost"}`);
  if (!host || mayBeRebound(host, socket?.localPort)) throw forbidden("Host");
}
