import { hash } from "node:crypto";
import { type Binary, SALT_BYTES } from "../../../fixtures/generators/binary.ts";
import {
  type Change,
  type Damage,
  edited,
  editOf,
  STAND_INS,
  type StandIn,
} from "../../../fixtures/generators/damage.ts";
import type { Handle } from "../../../spec/schemas/calls.ts";
import { Lacking } from "../../engine/check.ts";
import type { CaseContext } from "./context.ts";
import { assume } from "./expect.ts";
import type { StoredFile } from "./stored-file.ts";

const NO_WAY_TO_DAMAGE =
  "the stored bytes cannot be damaged: give the `path` of a file that the harness may write, or add the `tamper` capability";

const isStandIn = (kind: string): kind is StandIn => STAND_INS.includes(kind as StandIn);

function describe(damage: Damage): string {
  const where =
    "at" in damage
      ? ` at byte ${damage.at}`
      : "to" in damage
        ? ` to ${damage.to} bytes`
        : "by" in damage
          ? `, ${damage.by} bytes`
          : "";
  return isStandIn(damage.kind)
    ? `a ${damage.kind} in its place`
    : `${damage.kind}${where}${"newFile" in damage && damage.newFile ? ", as a new file" : ""}`;
}

/** Retained bytes, as the suite generated them. All that is expected of an artifact comes from here. */
export class Artifact {
  readonly handle: Handle;
  everDamaged = false;
  /** Known only for unique contents. */
  file?: StoredFile;

  constructor(
    private readonly context: CaseContext,
    readonly name: string,
    readonly id: string,
    readonly binary: Binary,
    readonly bytes: Buffer,
    readonly mediaType: string,
  ) {
    this.handle = { artifact_id: id, artifact_sha256: hash("sha256", bytes), byte_length: bytes.length };
  }

  get size(): number {
    return this.bytes.length;
  }

  get sha256(): string {
    return this.handle.artifact_sha256;
  }

  /** Where there is a file, the damage is done before this first yields. Repair it before doing more. */
  async damage(damage: Damage): Promise<void> {
    const isUnique = this.binary.unique && this.size >= SALT_BYTES;
    if (!isUnique && !this.context.spoiled)
      throw new Error("A check may damage only unique contents, unless it spoils its target.");
    const { kind } = damage;
    const edit = kind === "remove" || isStandIn(kind) ? undefined : editOf(this.bytes, damage as Change);
    assume(this.file?.inPlace !== false, "the target has moved the artifact's file");
    this.everDamaged = true;
    if (isStandIn(kind)) this.requireFile().replace(kind);
    else if (!this.file) await this.tamper(edit ? edited(this.bytes, edit) : null);
    else if (edit && !(damage as Change).newFile) this.file.edit(edit);
    else this.file.replace(edit);
    this.context.steps.add(`damage ${this.name}: ${describe(damage)}`);
    this.context.steps.reach("damage", kind);
  }

  async repair(): Promise<void> {
    if (this.file) this.file.repair();
    else await this.tamper(this.bytes);
    this.context.steps.add(`repair ${this.name}`);
  }

  /** Stores the very same bytes again through `tamper`. */
  rewrite(): Promise<void> {
    return this.tamper(this.bytes);
  }

  requireFile(): StoredFile {
    if (!this.file) throw new Lacking(`the target gave no \`path\` that the harness may write for ${this.size} bytes`);
    return this.file;
  }

  private async tamper(bytes: Buffer | null): Promise<void> {
    const { driver } = this.context.target;
    if (!driver.tamper) throw new Lacking(NO_WAY_TO_DAMAGE);
    if (this.context.settings.hooks.tamperUnseen) this.context.steps.trust(this.context.settings.hooks.tamperUnseen);
    await this.context.transport.control("tampering", async () => driver.tamper?.(this.id, bytes));
  }
}
