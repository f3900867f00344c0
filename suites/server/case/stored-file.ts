import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { isAbsolute } from "node:path";
import { type Edit, edited, type StandIn } from "../../../fixtures/generators/damage.ts";
import { undoneOnExit } from "../../targets/cleanup.ts";

const NANOSECONDS = 1_000_000_000n;
const OWNER_WRITE = 0o200;

/** The file in which a target keeps an artifact, for the harness to damage and to put back. */
export class StoredFile {
  private readonly aside: string;
  private descriptor?: number;
  /** Undoes the damage. It runs on Ctrl-C too, since an attached target keeps its files. */
  repair = (): void => {};

  private constructor(
    readonly path: string,
    private readonly bytes: Buffer,
    private readonly inode: number,
  ) {
    this.aside = `${path}.rangecheck-aside`;
  }

  /** Only a regular file that holds exactly the uploaded bytes is ever touched. */
  static ifHolding(path: string | null | undefined, bytes: Buffer): StoredFile | undefined {
    try {
      if (!path || !isAbsolute(path)) return undefined;
      const stat = fs.lstatSync(path);
      const holds = stat.isFile() && stat.size === bytes.length && fs.readFileSync(path).equals(bytes);
      return holds ? new StoredFile(path, bytes, stat.ino) : undefined;
    } catch {
      return undefined;
    }
  }

  /** Whether the harness has the right to damage it. */
  get writable(): boolean {
    const user = process.getuid?.();
    return user === 0 || user === fs.statSync(this.path).uid;
  }

  /** False once the target has moved or replaced the file, as it may after damage. */
  get inPlace(): boolean {
    return fs.lstatSync(this.path, { throwIfNoEntry: false })?.ino === this.inode;
  }

  /** Node can put back only a round modification time, so a file gets one before the target first reads it. */
  roundTimes(secondsAgo = 0): void {
    const time = Math.floor(Date.now() / 1000) - secondsAgo;
    fs.utimesSync(this.path, time, time);
  }

  /** Gives or takes rights to write or run it. It can still be read. */
  toggleMode(bits = OWNER_WRITE): void {
    fs.chmodSync(this.path, fs.statSync(this.path).mode ^ bits);
  }

  /** Changes the bytes within the same file, and keeps its modification time. */
  edit(edit: Edit): void {
    const original = { at: 0, patch: this.bytes, length: this.bytes.length };
    const touched = { ...original, at: edit.at, patch: this.bytes.subarray(edit.at, edit.at + edit.patch.length) };
    this.write(edit);
    this.repair = undoneOnExit(() => this.write(edit.length === this.bytes.length ? touched : original));
  }

  /** Moves the file aside, and leaves nothing, a file with other bytes, or something that is no file. */
  replace(by?: Edit | StandIn): void {
    const stat = fs.statSync(this.path, { bigint: true });
    fs.renameSync(this.path, this.aside);
    this.repair = undoneOnExit(() => this.putBack(by === "FIFO"));
    if (by === "directory") fs.mkdirSync(this.path);
    else if (by === "FIFO") execFileSync("mkfifo", [this.path]);
    else if (typeof by === "string")
      fs.symlinkSync(by === "dangling link" ? `${this.aside}.none` : this.aside, this.path);
    else if (by) {
      fs.writeFileSync(this.path, edited(this.bytes, by), { mode: Number(stat.mode), flag: "wx" });
      if (process.getuid?.() === 0) fs.chownSync(this.path, Number(stat.uid), Number(stat.gid));
      this.setModified(this.path, stat.mtimeNs);
    }
  }

  close(): void {
    this.repair();
    if (this.descriptor !== undefined) fs.closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private putBack(fromFifo: boolean): void {
    if (!fs.existsSync(this.aside)) return;
    const stat = fs.lstatSync(this.path, { throwIfNoEntry: false });
    // A writer that comes and goes frees a target that is stuck in opening it.
    const writer = fromFifo && stat?.isFIFO() ? fs.openSync(this.path, fs.constants.O_RDWR) : undefined;
    if (stat?.isDirectory()) fs.rmdirSync(this.path);
    fs.renameSync(this.aside, this.path);
    if (writer !== undefined) fs.closeSync(writer);
  }

  /** Through one descriptor, so that a file which the target has since moved or replaced is left alone. */
  private write({ at, patch, length }: Edit): void {
    this.descriptor ??= this.openForWriting();
    const { mtimeNs, size } = fs.fstatSync(this.descriptor, { bigint: true });
    fs.writeSync(this.descriptor, patch, 0, patch.length, at);
    if (Number(size) !== length) fs.ftruncateSync(this.descriptor, length);
    this.setModified(this.descriptor, mtimeNs);
  }

  private openForWriting(): number {
    const readOnly = !(fs.statSync(this.path).mode & OWNER_WRITE);
    if (readOnly) this.toggleMode();
    const descriptor = fs.openSync(this.path, fs.constants.O_RDWR | fs.constants.O_NOFOLLOW);
    if (readOnly) this.toggleMode();
    return descriptor;
  }

  private setModified(file: string | number, nanoseconds: bigint): void {
    const [seconds, fraction] = [Number(nanoseconds / NANOSECONDS), nanoseconds % NANOSECONDS];
    if (fraction === 0n && typeof file === "number") fs.futimesSync(file, seconds, seconds);
    else if (fraction === 0n) fs.utimesSync(this.path, seconds, seconds);
    else {
      const time = new Date(seconds * 1000).toISOString().replace("000Z", `${String(fraction).padStart(9, "0")}Z`);
      execFileSync("touch", ["-c", "-m", "-d", time, this.path]);
    }
  }
}
