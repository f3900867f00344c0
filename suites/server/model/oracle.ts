import type { Outcome } from "../../../spec/judges/history.ts";
import type { ErrorCode } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { DAMAGED, WITHDRAWN } from "../case/expect.ts";

// What the spec allows as the outcome of a call. It lists every reason to refuse and picks none, as a server is free to.

export interface Workspace {
  revision: number;
}

export interface Principal {
  workspace: Workspace;
  withdrawn: boolean;
}

export interface Stored {
  workspace: Workspace;
  health: "sound" | "damaged" | "repaired";
}

export interface Held {
  owner: Principal;
  stored: Stored;
  ttl: number;
  revision: number;
  closed: boolean;
}

/** A reason to refuse. Without a requirement, the server may also let the call through. */
interface Reason {
  codes: ErrorCode[];
  requirement?: RequirementId;
}

export interface Lawful {
  outcomes: Outcome[];
  /** What any other outcome breaks. */
  requirement: RequirementId;
}

const must = (applies: boolean, requirement: RequirementId, ...codes: ErrorCode[]): Reason[] =>
  applies ? [{ codes, requirement }] : [];
const may = (applies: boolean, ...codes: ErrorCode[]): Reason[] => (applies ? [{ codes }] : []);

function lawful(caller: Principal, success: RequirementId, others: Reason[]): Lawful {
  const reasons = [...must(caller.withdrawn, "access.withdrawn", ...WITHDRAWN), ...others];
  const binding = reasons.find(({ requirement }) => requirement)?.requirement;
  return {
    outcomes: [...(binding ? [] : ["ok" as const]), ...reasons.flatMap(({ codes }) => codes)],
    requirement: binding ?? success,
  };
}

const isStale = (held: Held): boolean => held.revision !== held.owner.workspace.revision;

const ofDamage = ({ health }: Stored, requirement: RequirementId): Reason[] => [
  ...must(health === "damaged", requirement, ...DAMAGED),
  ...may(health === "repaired", ...DAMAGED),
];

function ofTakenId(caller: Principal, stored: Stored, ttl: number, taken?: Held): Reason[] {
  if (!taken) return [];
  if (taken.owner !== caller) return must(true, "scope.taken-id", "scope_denied", "state_mismatch");
  return [
    ...must(taken.closed, "open.no-revival", "scope_denied"),
    ...must(isStale(taken), "open.no-revival", "state_mismatch"),
    ...must(taken.stored !== stored || taken.ttl !== ttl, "open.reuse", "state_mismatch"),
  ];
}

export function lawfulOpen(caller: Principal, stored: Stored, ttl: number, wrongPin: boolean, taken?: Held): Lawful {
  const ofArtifact =
    stored.workspace === caller.workspace
      ? [...must(wrongPin, "open.pins", "state_mismatch"), ...may(stored.health !== "sound", ...DAMAGED)]
      : must(true, "scope.artifact", "scope_denied");
  return lawful(caller, taken ? "open.retry" : "open.result", [
    ...ofArtifact,
    ...ofTakenId(caller, stored, ttl, taken),
  ]);
}

export function lawfulRead(caller: Principal, wrongPin: boolean, pastEnd: boolean, held?: Held): Lawful {
  if (held?.owner !== caller) return lawful(caller, "read.result", must(true, "scope.lease", "scope_denied"));
  return lawful(caller, "read.result", [
    ...must(held.closed, "close.ends-lease", "scope_denied"),
    ...must(isStale(held), "access.policy", "state_mismatch"),
    ...must(wrongPin, "read.pin", "state_mismatch"),
    ...must(pastEnd, "read.past-end", "invalid_input"),
    ...ofDamage(held.stored, "integrity.every-read"),
  ]);
}

export function lawfulClose(caller: Principal, wrongPin: boolean, held?: Held): Lawful {
  if (held?.owner !== caller) return lawful(caller, "close.result", must(true, "scope.lease", "scope_denied"));
  const success = held.closed ? "close.idempotent" : held.stored.health === "sound" ? "close.result" : "close.damaged";
  return lawful(caller, success, [
    ...must(wrongPin, "close.refused", "state_mismatch"),
    ...may(isStale(held), "state_mismatch"),
  ]);
}

export function lawfulPeek(caller: Principal, stored: Stored, wrongPin: boolean): Lawful {
  if (stored.workspace !== caller.workspace)
    return lawful(caller, "peek.result", must(true, "peek.admission", "scope_denied"));
  return lawful(caller, "peek.result", [
    ...must(wrongPin, "peek.admission", "state_mismatch"),
    ...ofDamage(stored, "peek.admission"),
  ]);
}

export const lawfulPage = (caller: Principal): Lawful => ({
  ...lawful(caller, "page.items", []),
  requirement: "page.access",
});
