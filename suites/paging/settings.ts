import { z } from "zod";
import { WINDOW_KINDS } from "../../spec/judges/paging/window.ts";
import type { PagesDriver, PagesDriverFactory } from "./driver.ts";

export const PATH_FORMS = ["absolute", "relative", "rooted", "file", "http"] as const;
export const STATED_UNITS = ["lines", "characters", "bytes"] as const;

/** The `pages` section of the config. Each key but `command`, `environment` and `driver` is the flag of that name. */
export const PagesSettings = z
  .strictObject({
    command: z.array(z.string()).min(1),
    environment: z.record(z.string(), z.string()),
    url: z.url({ protocol: /^https?$/ }),
    root: z.string().min(1),
    tool: z.string().min(1),
    era: z.enum(["old", "new"]),
    driver: z.custom<PagesDriver | PagesDriverFactory>(
      (it) => typeof it === "function" || typeof (it as PagesDriver | null)?.read === "function",
      "expected an object with `read`, or a function that returns one",
    ),
    arg: z.record(z.string(), z.unknown()),
    pathArg: z.string(),
    pathForm: z.enum(PATH_FORMS),
    extension: z.string().regex(/^\.?[\w.]+$/),
    window: z.enum(WINDOW_KINDS),
    startArg: z.string(),
    countArg: z.string(),
    endArg: z.string(),
    cursorArg: z.string(),
    unit: z.enum(STATED_UNITS),
    base: z.literal([0, 1]),
    end: z.enum(["inclusive", "exclusive"]),
  })
  .partial();

/** Which reader to test, and what first contact need not work out. */
export type PagesConfig = z.infer<typeof PagesSettings>;
