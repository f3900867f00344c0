import type { Binary } from "../../../fixtures/generators/binary.ts";
import type { Aim, Spot } from "../../../fixtures/generators/ranges.ts";
import type { Asking } from "../../../fixtures/generators/transfers.ts";
import type { Disruption } from "../history/operations.ts";

// A program is plain data, and says nothing of what should come of it: the model judges that. Any part of one is a
// program too, since things come to be when a step first names them.

/** Principals 0 and 1 are in one workspace. 2 and 3 have the same ids in another. */
export const PRINCIPALS = 4;
/** Both workspaces draw on the same lease ids. */
export const LEASE_IDS = 4;
/** Artifact 0 has equal contents in both workspaces, and artifact 1 repeats them. */
export const ARTIFACTS = 4;
/** These two are retained for a short time, where the target can do that. The first repeats the contents of artifact 0. */
export const TIMED_ARTIFACTS = [4, 5];

export type Flaw = "wrong hash" | "wrong length" | "past the end" | "foreign artifact" | "unknown id";
export type Ttl = "long" | "shorter" | "brief";

/** How a call is made. By default its lease's owner makes it, and the program waits for the answer. */
export interface Calling {
  /** Counts back from the newest lease. */
  lease?: number;
  /** In place of `lease`: counts on from the oldest of those that were opened. */
  opened?: number;
  by?: number;
  /** An earlier token of the caller's, or the number of a forgery. */
  token?: "older" | number;
  flaw?: Flaw;
  /** The next step does not wait for it. */
  together?: boolean;
  hangUpAfterMs?: number;
  /** An open or a subscription is also made by the principal of the same id in the other workspace, with the same lease id. */
  mirrored?: boolean;
  /** It goes to the replica, once there is one. */
  there?: boolean;
}

export const BURSTS = [
  "reads",
  "live leases",
  "closed leases",
  "peeks",
  "refusals",
  "artifacts",
  "withdrawals",
  "policies",
  "workspaces",
  "streams",
] as const;
export const DAMAGES = [
  "flip",
  "same CRC-32",
  "new file",
  "cut",
  "grow",
  "remove",
  "link to equal bytes",
  "directory",
] as const;

export type Step = Calling &
  (
    | { do: "open"; id?: number; artifact?: number; ttl?: Ttl }
    | { do: "retry"; artifact?: number; ttl?: Ttl }
    | { do: "read" | "peek"; aim?: Aim }
    | { do: "close" }
    /** A target with no transfers gets a read. */
    | { do: "transfer"; asking?: Asking }
    | { do: "delete" }
    /** Uploads the contents of a lease's artifact again, and later steps take the new one for it. */
    | { do: "upload again" }
    /** Waits until the time of the artifacts is up, or also until the server has removed what has ended. */
    | { do: "outlast"; collection?: boolean }
    | { do: "withdraw" | "renew" | "change policy" | "repair" | "stall" | "leave" | "look" | "replica" }
    /** Changes the file's times or mode, which is no damage. */
    | { do: "touch"; mode?: boolean }
    | { do: "invalid"; tool: number; spoiling: number }
    /** `from` counts events back from the newest, and on past it if negative. `run` counts runs back likewise, -1 is the oldest, and -2 none. */
    | { do: "page"; from?: number; limit?: number; run?: number }
    | { do: "subscribe"; from?: number; run?: number }
    /** Before the lease ends, it or its artifact may be used once more. */
    | { do: "expire"; last?: "read" | "retry" | "peek" | "transfer" }
    /** Holds a pass while the next `span` steps are taken. With `again`, its lease is then used once more. */
    | { do: "hold"; span: number; again?: boolean; peek?: boolean; transfer?: boolean; aim?: Aim }
    | { do: "damage"; how: (typeof DAMAGES)[number]; spot?: Spot; orRepair?: boolean }
    | { do: "burst"; of: (typeof BURSTS)[number]; count: number }
    /** It follows the next `span` steps at once, and cuts off those that are not waited for, or a pass that is held. */
    | { do: Disruption; span?: number; holding?: "read" | "peek" }
  );

export type StepOf<Do extends Step["do"]> = Step & { do: Do };

export interface Program {
  /** The contents of artifacts 0, 2, 3 and 5. */
  contents: Binary[];
  steps: Step[];
}

/** Programs in workspaces of their own, which run side by side and share each disruption. */
export type Exploration = Program[];

export const isDisruption = (step: Step): step is StepOf<Disruption> =>
  ["recreate", "restart", "crash"].includes(step.do);
