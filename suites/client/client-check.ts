import type { Arbitrary } from "fast-check";
import type { Check } from "../engine/check.ts";
import type { ClientWorld } from "./world.ts";

export type ClientCheck<Given = unknown> = Check<ClientWorld, Given>;

/** The type of a case comes from its generator alone, and the examples are held to that. */
export const property = <Given>(
  check: Omit<ClientCheck<NoInfer<Given>>, "given"> & { given: Arbitrary<Given> },
): ClientCheck => check as ClientCheck;
