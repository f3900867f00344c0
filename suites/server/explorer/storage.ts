import { SALT_BYTES } from "../../../fixtures/generators/binary.ts";
import type { Damage } from "../../../fixtures/generators/damage.ts";
import { place } from "../../../fixtures/generators/ranges.ts";
import type { Artifact } from "../case/artifact.ts";
import type { CaseContext } from "../case/context.ts";
import type { StepOf } from "./program.ts";

/** The widest change in place. */
const CRC_BYTES = 5;

function damageOf({ how, spot }: StepOf<"damage">, { size, file }: Artifact): Damage {
  const at = spot ? place(spot, size - 1) : 0;
  if (how === "same CRC-32") return { kind: how, at: Math.min(at, size - CRC_BYTES) };
  if (how === "cut") return { kind: how, to: at };
  if (how === "grow") return { kind: how, by: 1 + (at % 3) };
  if (how === "remove") return { kind: how };
  return how === "flip" || how === "new file" || !file
    ? { kind: "flip", at, newFile: how === "new file" }
    : { kind: how };
}

/** Damages and repairs a program's artifacts, where that can be done and no other case can suffer. */
export class Storage {
  private readonly damaged = new Set<Artifact>();
  /** The hashes of contents that are left alone. */
  private readonly spared = new Set<string>();

  constructor(private readonly context: CaseContext) {}

  async damage(artifact: Artifact, step: StepOf<"damage">): Promise<void> {
    if (step.orRepair && this.damaged.has(artifact)) return this.repair(artifact);
    await this.repair(artifact);
    const { binary, size, file } = artifact;
    const reachable = file ? file.inPlace : this.context.target.driver.tamper !== undefined;
    if (!reachable || artifact.mayEnd || this.spared.has(artifact.sha256) || !binary.unique || size < SALT_BYTES)
      return;
    this.damaged.add(artifact);
    await artifact.damage(damageOf(step, artifact));
  }

  touch({ file, name, sha256 }: Artifact, { mode }: StepOf<"touch">): void {
    if (!file?.inPlace || this.spared.has(sha256) || [...this.damaged].some((it) => it.file === file)) return;
    if (mode) file.toggleMode(0o022);
    else file.roundTimes(600);
    this.context.steps.add(`give the file of ${name} another ${mode ? "mode" : "time"}`);
  }

  async spare(artifact: Artifact): Promise<void> {
    this.spared.add(artifact.sha256);
    await this.repair(artifact);
  }

  async repair(artifact: Artifact): Promise<void> {
    if (this.damaged.delete(artifact)) await artifact.repair();
  }
}
