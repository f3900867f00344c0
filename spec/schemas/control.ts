import { z } from "zod";
import { Count, Id } from "./values.ts";

const Url = z.url({ protocol: /^https?$/ });
export const ReadyLine = z.object({ url: Url, control_url: Url });
export type ReadyLine = z.infer<typeof ReadyLine>;

export const Description = z.object({
  name: z.string(),
  version: z.union([z.string(), z.number()]),
  commit: z.string().nullish(),
  max_artifact_bytes: Count,
  capabilities: z.array(z.string()),
  /** A target of an earlier spec may have a further field of this name, in any form. */
  profiles: z.array(z.string()).optional().catch(undefined),
});
export type Description = z.infer<typeof Description>;

export const Granted = z.object({ token: z.string().min(1) });

export const Retained = z.object({ artifact_id: Id, path: z.string().nullish() });
export type Retained = z.infer<typeof Retained>;

export const Held = z.object({ held: Count });
