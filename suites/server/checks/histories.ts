import { unique } from "../../../fixtures/generators/binary.ts";
import type { Aim } from "../../../fixtures/generators/ranges.ts";
import { type Cost, property, type ServerCheck } from "../check.ts";
import { explore } from "../explorer/explore.ts";
import type { Step } from "../explorer/program.ts";
import { only } from "./support/shapes.ts";

/** A step as replay files of these two checks hold it. `lease` picks among the leases opened so far, oldest first. */
interface SavedStep {
  do:
    | "open"
    | "peek"
    | "read"
    | "retry"
    | "close"
    | "damage or repair"
    | "withdraw or renew"
    | "change policy"
    | "subscribe"
    | "page"
    | "recreate";
  who?: number;
  lease?: number;
  by?: number | null;
  id?: number;
  artifact?: number;
  ttl?: number;
  aim?: Aim;
  limit?: number;
  foreign?: boolean;
  wrongPin?: boolean;
  pastEnd?: boolean;
  remove?: boolean;
}

function stepsOf(saved: SavedStep[]): Step[] {
  const withdrawn = new Set<number | undefined>();
  return saved.flatMap(
    ({ do: what, who, lease, by, id, artifact = 0, ttl, aim, limit, foreign, wrongPin, pastEnd, remove }): Step[] => {
      const flaw = foreign ? "foreign artifact" : wrongPin ? "wrong hash" : pastEnd ? "past the end" : undefined;
      const calling = { by: by ?? who, opened: lease, flaw } as const;
      const open: Step = { do: "open", ...calling, artifact: artifact === 0 ? 0 : 2 };
      if (what === "open") return [{ ...open, id, ttl: ttl === 200 ? "shorter" : "long" }];
      if (what === "peek") return [open, { do: "peek", ...calling, aim }];
      if (what === "damage or repair")
        return [{ do: "damage", ...calling, how: remove ? "remove" : "flip", orRepair: true }];
      if (what !== "withdraw or renew") return [{ do: what, ...calling, aim, limit } as Step];
      if (withdrawn.delete(who)) return [{ do: "renew", by: who }];
      withdrawn.add(who);
      return [{ do: "withdraw", by: who }];
    },
  );
}

const PINNED: SavedStep[] = [
  { do: "subscribe", who: 1 },
  { do: "open", who: 0, id: 0 },
  { do: "open", who: 2, id: 0 },
  { do: "open", who: 1, id: 0 },
  { do: "read", lease: 0, by: 1 },
  { do: "retry", lease: 0 },
  { do: "close", lease: 0 },
  { do: "change policy", who: 2 },
  { do: "withdraw or renew", who: 0 },
];

const history = (id: string, cost: Cost[], pinned: SavedStep[]): ServerCheck =>
  property({
    id,
    covers: [
      "read.result",
      "open.retry",
      "open.reuse",
      "open.no-revival",
      "close.ends-lease",
      "access.withdrawn",
      "access.policy",
      "scope.lease",
      "scope.taken-id",
    ],
    supplementary: true,
    cost,
    ...only(pinned),
    run: (context, saved) => explore(context, [{ contents: [unique(70_000), unique(9_000)], steps: stepsOf(saved) }]),
  });

/** Pinned histories, which the explorer runs and the model judges. */
export const HISTORY_CHECKS = [
  history("generated-histories", ["stream"], PINNED),
  history("generated-histories-with-recreation", ["recreate"], [...PINNED, { do: "recreate" }]),
];
