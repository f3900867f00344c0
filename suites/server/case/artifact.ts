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
import type { SetUp } from "../history/operations.ts";
import { assume } from "./expect.ts";
import type { CaseScope } from "./scope.ts";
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
  everDamaged = false;
  /** Known only for unique contents, and not for an artifact that may end. */
  file?: StoredFile;
  /** Where the target said that it keeps the bytes. */
  path?: string;
  /** For one that was retained with a time: between these two, that is up. */
  time?: { earliestEnd: number; latestEnd: number };
  deleted = false;

  constructor(
    private readonly context: CaseScope,
    readonly name: string,
    readonly handle: Handle,
    readonly binary: Binary,
    readonly bytes: Buffer,
    readonly mediaType: string,
  ) {}

  get id(): string {
    return this.handle.artifact_id;
  }

  get size(): number {
    return this.bytes.length;
  }

  get sha256(): string {
    return this.handle.artifact_sha256;
  }

  get mayEnd(): boolean {
    return this.deleted || this.time !== undefined;
  }

  /** A target may go on refusing it. */
  get isSpent(): boolean {
    return this.everDamaged || this.deleted;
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
    // A message that explains the damage may quote the bytes before it.
    this.context.leaks.watch(
      this.bytes,
      Math.max(("at" in damage ? damage.at : "to" in damage ? damage.to : this.size) - 24, 0),
    );
    const how =
      kind === "remove" ? "missing" : isStandIn(kind) ? "replaced" : edit?.length === this.size ? "changed" : "resized";
    const about = { kind: "damage", ...this.handle, how, at: "at" in damage ? damage.at : undefined } as const;
    const file = isStandIn(kind) ? this.requireFile() : this.file;
    if (!file) await this.tamper(about, edit ? edited(this.bytes, edit) : null);
    else {
      this.context.history.atOnce(about, () => {
        if (isStandIn(kind)) file.replace(kind);
        else if (edit && !(damage as Change).newFile) file.edit(edit);
        else file.replace(edit);
      });
    }
    this.context.steps.add(
      `damage ${this.name}: ${describe(damage)}${file && edit ? ", and put its modification time back" : ""}`,
    );
    this.context.steps.reach("damage", kind);
  }

  async repair(): Promise<void> {
    if (this.file) this.context.history.atOnce({ kind: "repair", ...this.handle }, this.file.repair);
    else await this.tamper({ kind: "repair", ...this.handle }, this.bytes);
    this.context.steps.add(`repair ${this.name}`);
  }

  /** Stores the very same bytes again through `tamper`. */
  rewrite(): Promise<void> {
    // A server may take any write for damage.
    return this.tamper({ kind: "repair", ...this.handle }, this.bytes);
  }

  requireFile(): StoredFile {
    if (!this.file) throw new Lacking(`the target gave no \`path\` that the harness may write for ${this.size} bytes`);
    return this.file;
  }

  private async tamper(about: SetUp, bytes: Buffer | null): Promise<void> {
    const { driver } = this.context.target;
    if (!driver.tamper) throw new Lacking(NO_WAY_TO_DAMAGE);
    if (this.context.settings.hooks.tamperUnseen) this.context.steps.trust(this.context.settings.hooks.tamperUnseen);
    await this.context.setUp("tampering", about, async () => driver.tamper?.(this.id, bytes));
  }
}
