import { hash } from "node:crypto";

/** A file as its writer sees it, and as it was when it was last synced. */
export class DiskFile {
  synced: Buffer = Buffer.alloc(0);
  /** It may have been changed in a way that a trace does not show, so all of it is kept. */
  inDoubt = false;
  /** It was opened with O_SYNC or O_DSYNC. */
  writesThrough = false;
  /** Writes that the kill cut off, which may have been made or not. */
  readonly cutOffWrites: (() => void)[] = [];
  length = 0;
  private room: Buffer = Buffer.alloc(0);
  /** `synced` is a view of `room`, until something in it changes. */
  private isShared = false;

  get contents(): Buffer {
    return this.room.subarray(0, this.length);
  }

  write(offset: number, bytes: Buffer): void {
    this.prepare(offset, offset + bytes.length);
    bytes.copy(this.room, offset);
    this.length = Math.max(this.length, offset + bytes.length);
    if (this.writesThrough) this.sync();
  }

  resize(length: number): void {
    this.prepare(length, length);
    if (length < this.length) this.room.fill(0, length, this.length);
    this.length = length;
    if (this.writesThrough) this.sync();
  }

  sync(): void {
    this.synced = this.contents;
    this.isShared = true;
  }

  private prepare(from: number, to: number): void {
    if (to <= this.room.length && !(this.isShared && from < this.synced.length)) return;
    this.room = Buffer.concat([this.contents], Math.max(to, this.length) * 2);
    this.isShared = false;
  }
}

export type DiskNode = DiskFile | DiskFolder;

/** A directory's names as they are, and as they were when it was last synced. */
export class DiskFolder {
  readonly names = new Map<string, DiskNode>();
  readonly synced = new Map<string, DiskNode>();
  /** The other ends of renames since its last sync. A rename is never torn in two, but takes no other name with it. */
  private renames: { name: string; folder: DiskFolder; otherName: string }[] = [];

  sync(): void {
    for (const name of new Set([...this.synced.keys(), ...this.names.keys(), ...this.renames.map((it) => it.name)]))
      this.syncName(name);
  }

  private syncName(name: string): void {
    const node = this.names.get(name);
    if (node) this.synced.set(name, node);
    else this.synced.delete(name);
    const ends = this.renames.filter((it) => it.name === name);
    if (ends.length === 0) return;
    this.renames = this.renames.filter((it) => it.name !== name);
    for (const { folder, otherName } of ends) folder.syncName(otherName);
  }

  /** A removal is never undone: SQLite commits by removing its journal, and by default does not sync that. */
  remove(name: string): void {
    this.names.delete(name);
    // What was meant to take the place of a durable name must not be lost along with it.
    if (this.synced.has(name)) this.sync();
  }

  move(name: string, to: DiskFolder, newName: string): void {
    const node = this.names.get(name) ?? unknownFile();
    this.names.delete(name);
    to.names.set(newName, node);
    if (to === this) return;
    this.renames.push({ name, folder: to, otherName: newName });
    to.renames.push({ name: newName, folder: this, otherName: name });
  }

  /** The paths under it that have changed since their last sync, each with a digest of its present state. */
  *unsynced(path = "."): Iterable<[string, string]> {
    const added = [...this.names].filter(([name, node]) => this.synced.get(name) !== node).map(([name]) => name);
    if (added.length > 0) yield [path, added.join("/")];
    for (const [name, node] of this.names) {
      if (node instanceof DiskFolder) yield* node.unsynced(`${path}/${name}`);
      else if (!node.inDoubt && !node.synced.equals(node.contents))
        yield [`${path}/${name}`, hash("sha1", node.contents)];
    }
  }

  /** This and all that is under it. */
  *nodes(): Iterable<DiskNode> {
    yield this;
    for (const node of this.names.values()) yield* node instanceof DiskFolder ? node.nodes() : [node];
  }
}

export const unknownFile = (): DiskFile => Object.assign(new DiskFile(), { inDoubt: true });
