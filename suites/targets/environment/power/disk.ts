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
  synced = new Map<string, DiskNode>();
  /** The other ends of renames since its last sync. A rename is never torn in two. */
  private readonly partners = new Set<DiskFolder>();

  sync(): void {
    this.synced = new Map(this.names);
    const partners = [...this.partners];
    this.partners.clear();
    for (const partner of partners) if (partner.partners.delete(this)) partner.sync();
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
    this.partners.add(to);
    to.partners.add(this);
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
