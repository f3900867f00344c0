import type { Launched } from "../launch.ts";

/** A server or a client. Only one that the harness launched has a process. */
export interface Faultable {
  process?: Launched;
}

/** A fault that is in force. */
export interface Injection {
  /** Ends it. Tells whether it struck, or nothing where only the target's own answers can show that. */
  lift(): Promise<boolean | undefined>;
}

/** A fault of the environment, which takes no help from its target. */
export interface Fault {
  /** For the steps, such as "its reads fail with EIO". */
  description: string;
  isAvailable(target: Faultable): boolean;
  /** Rejects with `Refused` where the system does not allow it after all. */
  inject(target: Faultable): Promise<Injection>;
}

export class Refused extends Error {}
