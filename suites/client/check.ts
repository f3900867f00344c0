import { type Check, propertyFor } from "../engine/check.ts";
import type { ClientContext, RunSettings } from "./context.ts";

export interface Applicability {
  /** Why it cannot run here, if it cannot. */
  lack?(settings: RunSettings): string | undefined;
}

export type ClientCheck = Check<ClientContext> & Applicability;

export const property = propertyFor<ClientContext, Applicability>();
