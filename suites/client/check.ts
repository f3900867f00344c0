import { type Check, propertyFor } from "../engine/check.ts";
import type { ClientContext } from "./context.ts";

export type ClientCheck = Check<ClientContext>;

export const property = propertyFor<ClientContext>();
