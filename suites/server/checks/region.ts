import { unique } from "../../../fixtures/generators/binary.ts";
import { Lacking } from "../../engine/check.ts";
import { property } from "../check.ts";
import { fixed } from "./support/shapes.ts";

export const REGION_CHECKS = [
  // Every case runs there. This one is how a report knows that.
  property({
    id: "another-time-zone-and-locale",
    covers: ["read.result"],
    supplementary: true,
    tries: "another time zone and locale",
    requires: ["launched"],
    ...fixed,
    async run(context) {
      const { lease } = await context.leased(unique(12_345));
      await lease.mustRead({ offset: 1_234, length: 1_234 });
      if (!context.target.region.LANG)
        throw new Lacking("the target does not start in that locale, so only the time zone was changed");
    },
  }),
];
