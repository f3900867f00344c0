import fc from "fast-check";
import { unique } from "../../fixtures/generators/binary.ts";
import { flip } from "../../fixtures/generators/damage.ts";
import type { Outcome } from "../../spec/judges/history.ts";
import { MAX_BLOCK_BYTES } from "../../spec/limits.ts";
import type { RunTool, Tool } from "../../spec/protocol.ts";
import { Lacking } from "../engine/check.ts";
import { poll } from "../targets/clock.ts";
import type { CaseContext } from "./case/context.ts";
import { hold } from "./case/mid-pass.ts";
import { begin } from "./case/pass-plan.ts";
import type { HookTrust } from "./case/settings.ts";
import { property, type ServerCheck } from "./check.ts";

const SIZE = 2 * MAX_BLOCK_BYTES + 100;
/** A read that nothing holds is answered by then, on an idle machine. */
const HELD_FOR_MS = 25;

const MISPLACED =
  "move the `hold` to just after a pass's last block: a change of the bytes during a hold decided the read, so it waits before that";
const BROKEN = "mend the `hold`: it must keep a read waiting until its release, and count only such reads";

/** Holds a call while its artifact's last byte is damaged, or repaired. */
async function changedDuringAHold(
  context: CaseContext,
  tool: RunTool,
  change: "damage" | "repair",
): Promise<Outcome | "not held"> {
  const { artifact, lease } = await context.leased(unique(SIZE));
  if (change === "repair") await artifact.damage(flip(SIZE - 1));
  const { waiting, release } = await hold(context, artifact);
  if ((await waiting()) > 0) return "not held";
  const [call, answered] = begin(context, tool === "transfer" ? lease.transfer() : lease.call(tool));
  const held = await poll(async () => answered() || (await waiting()) > 0, context.timeouts.promptlyMs, context.signal);
  await context.sleep(HELD_FOR_MS);
  if (answered() && change === "damage") return (await call).outcome === "ok" ? "not held" : (await call).outcome;
  if (answered() || !held) return "not held";
  await (change === "damage" ? artifact.damage(flip(SIZE - 1)) : artifact.repair());
  await release();
  return (await call).outcome;
}

/** A server may notice damage after its pass, but no repair can mend a pass that has read the damage. */
async function faultOfHold(context: CaseContext, tool: RunTool): Promise<string | undefined> {
  const damaged = await changedDuringAHold(context, tool, "damage");
  if (damaged === "not held") return BROKEN;
  return damaged !== "ok" && (await changedDuringAHold(context, tool, "repair")) === "ok" ? MISPLACED : undefined;
}

async function probeHold(context: CaseContext, hooks: HookTrust): Promise<void> {
  hooks.holdUnseen = "the harness could not damage an artifact during a `hold`, which would show where that waits";
  const tools = new Set<Tool>(["read_range", context.offered("peek")]);
  try {
    hooks.holdFault = (await Promise.all([...tools].map((tool) => faultOfHold(context, tool)))).find(Boolean);
    hooks.holdUnseen = undefined;
    hooks.holdsTransfers = context.hasTransfer && !hooks.holdFault && !(await faultOfHold(context, "transfer"));
  } catch (error) {
    if (!(error instanceof Lacking)) throw error;
  }
}

/** A hook that spoils whatever it is given would make every check of damage pass. */
async function probeTamper(context: CaseContext, hooks: HookTrust): Promise<void> {
  const { artifact, lease } = await context.leased(unique(SIZE));
  if (artifact.file) return;
  await artifact.rewrite();
  if ((await lease.read()).outcome === "ok") return;
  hooks.tamperUnseen =
    "a read fails even after `tamper` has stored the true bytes, so the harness cannot see that it fails for the damage";
}

/** Sees each declared hook have its effect, before any check relies on it. */
export const hookProbes = (hooks: HookTrust): ServerCheck =>
  property({
    id: "hook-probes",
    covers: ["recheck.close"],
    given: fc.constant(null),
    async run(context) {
      const { driver } = context.target;
      if (driver.tamper) await probeTamper(context, hooks);
      if (driver.hold) await probeHold(context, hooks);
    },
  });
