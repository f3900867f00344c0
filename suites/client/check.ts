import type { Arbitrary } from "fast-check";
import type { Check } from "../engine/check.ts";
import type { ClientContext } from "./context.ts";

export type ClientCheck<Given = unknown> = Check<ClientContext, Given>;

/** The type of a case comes from its generator alone, and the examples are held to that. */
export const property = <Given>(
  check: Omit<ClientCheck<NoInfer<Given>>, "given"> & { given: Arbitrary<Given> },
): ClientCheck => check as ClientCheck;
