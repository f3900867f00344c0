import { basename, dirname, relative, resolve, sep } from "node:path";
import { DiskFile, DiskFolder, type DiskNode, unknownFile } from "./disk.ts";
import { descriptorsIn, pathsIn, type SystemCall, stringsIn } from "./trace.ts";

/** Past this length a file is not followed, since its image would take too much memory. */
const MOST_FILE_BYTES = 2 ** 27;

const WRITES = ["write", "writev", "pwrite64", "pwritev", "pwritev2"];
const UNSEEN_WRITES = ["copy_file_range", "sendfile", "splice"];
const SYNCS = ["fsync", "fdatasync"];
const SYNCS_OF_ALL = ["sync", "syncfs", "io_submit"];
const OPENS = ["open", "openat", "openat2", "creat"];
const OF_NAMES = [
  "mkdir",
  "mkdirat",
  "rename",
  "renameat",
  "renameat2",
  "link",
  "linkat",
  "unlink",
  "unlinkat",
  "rmdir",
];
const OTHERS = ["lseek", "truncate", "ftruncate", "fallocate", "mmap", "msync", "chdir", "fchdir"];
export const FOLLOWED = [WRITES, UNSEEN_WRITES, SYNCS, SYNCS_OF_ALL, OPENS, OF_NAMES, OTHERS].flat();

interface Opened {
  node: DiskNode;
  /** None where the descriptor appends. */
  position?: number;
}

/** The last arguments of a call, as text. */
const endOf = (args: string, count: number): string[] => args.slice(-200).split(", ").slice(-count);

/** Follows the system calls of a process on a directory that was empty, and so knows what of it is synced. */
export class PageCache {
  readonly root = new DiskFolder();
  /** How many changes to the directory it has seen. */
  changes = 0;
  /** The kill cut off a call that may have changed a name. */
  nameCutOff = false;
  private readonly opened = new Map<number, Opened>();

  /** `roots` are the spellings of the directory's path. */
  constructor(
    private readonly roots: string[],
    private workingDirectory: string,
  ) {}

  syncAll(): void {
    for (const node of this.root.nodes()) node.sync();
  }

  /** A sync that was cut off counts as made. */
  follow({ name, args, result }: SystemCall): void {
    if (SYNCS_OF_ALL.includes(name)) this.syncAll();
    else if (SYNCS.includes(name)) this.sync(args);
    else if (name === "msync") for (const node of this.root.nodes()) node instanceof DiskFile && node.sync();
    else if (result === undefined) this.noteCutOff(name, args);
    else if (OPENS.includes(name)) this.open(name === "creat" ? "O_CREAT|O_TRUNC" : args, result);
    else if (OF_NAMES.includes(name)) this.changeNames(name, args);
    else if (name.endsWith("chdir")) this.workingDirectory = this.paths(args)[0] ?? descriptorsIn(args)[0]?.path ?? "";
    else if (name === "truncate") this.changeFile(name, args, 0, this.nodeAt(this.paths(args)[0]));
    else
      for (const { number, path } of descriptorsIn(args))
        this.changeFile(name, args, Number(result), this.nodeAt(path), this.opened.get(number));
  }

  private noteCutOff(name: string, args: string): void {
    this.nameCutOff ||= OPENS.includes(name) || OF_NAMES.includes(name);
    const [{ number = -1, path = "" } = {}] = descriptorsIn(args);
    const file = this.nodeAt(path);
    if (!(file instanceof DiskFile) || !WRITES.includes(name)) return;
    const { length } = Buffer.concat(stringsIn(args));
    file.cutOffWrites.push(() => this.changeFile(name, args, length, file, this.opened.get(number)));
  }

  private paths(args: string): string[] {
    return pathsIn(args).map(({ base, path }) => resolve(base ?? this.workingDirectory, path));
  }

  private nodeAt(path = ""): DiskNode | undefined {
    const root = this.roots.find((it) => path === it || path.startsWith(it + sep));
    if (!root) return undefined;
    const names = relative(root, path).split(sep).filter(Boolean);
    return names.reduce<DiskNode | undefined>(
      (node, name) => (node instanceof DiskFolder ? node.names.get(name) : undefined),
      this.root,
    );
  }

  private folderOf(path = ""): DiskFolder | undefined {
    const node = this.nodeAt(dirname(path));
    return node instanceof DiskFolder ? node : undefined;
  }

  private sync(args: string): void {
    const [{ number = -1, path = "" } = {}] = descriptorsIn(args);
    const node = this.nodeAt(path);
    node?.sync();
    // Another thread may have renamed the file during the call.
    const opened = this.opened.get(number)?.node;
    if (opened instanceof DiskFile && this.folderOf(path)) opened.sync();
  }

  private open(flags: string, result: string): void {
    const [{ number = -1, path = "" } = {}] = descriptorsIn(result);
    if (!this.nodeAt(path) && flags.includes("O_CREAT")) this.folderOf(path)?.names.set(basename(path), new DiskFile());
    const node = this.nodeAt(path);
    if (!node) return;
    this.opened.set(number, { node, position: flags.includes("O_APPEND") ? undefined : 0 });
    if (!(node instanceof DiskFile)) return;
    node.writesThrough ||= /O_D?SYNC/.test(flags);
    if (flags.includes("O_TRUNC")) node.resize(0);
    // Reads move a descriptor's position too, and are not traced.
    if (flags.includes("O_RDWR") && node.length > 0 && !flags.includes("O_APPEND"))
      this.opened.set(number, { node, position: Number.NaN });
  }

  private changeNames(name: string, args: string): void {
    const [path = "", newPath = ""] = this.paths(args);
    const [folder, newFolder] = [this.folderOf(path), this.folderOf(newPath)];
    if (folder || newFolder) this.changes += 1;
    if (name.startsWith("mkdir")) folder?.names.set(basename(path), new DiskFolder());
    else if (name.startsWith("link")) newFolder?.names.set(basename(newPath), this.nodeAt(path) ?? unknownFile());
    else if (!newFolder) folder?.remove(basename(path));
    else if (!folder) newFolder.names.set(basename(newPath), unknownFile());
    else {
      const replaced = this.nodeAt(newPath);
      folder.move(basename(path), newFolder, basename(newPath));
      if (replaced && args.includes("RENAME_EXCHANGE")) folder.names.set(basename(path), replaced);
    }
  }

  private changeFile(name: string, args: string, result: number, file?: DiskNode, last?: Opened): void {
    if (!(file instanceof DiskFile)) return;
    // A descriptor that was duplicated has a position that is not known.
    const opened = last?.node === file ? last : { node: file, position: Number.NaN };
    const resize = (length: number): void => {
      if (length <= MOST_FILE_BYTES) file.resize(length);
      else file.inDoubt = true;
    };
    if (WRITES.includes(name)) this.write(name, args, result, file, opened);
    else if (name === "lseek") opened.position = opened.position === undefined ? undefined : result;
    else if (name.endsWith("truncate")) resize(Number(endOf(args, 1)[0]));
    else if (name === "mmap") file.inDoubt ||= args.includes("MAP_SHARED") && args.includes("PROT_WRITE");
    else if (name !== "fallocate") file.inDoubt = true;
    else {
      const [mode, offset, length] = endOf(args, 3);
      if (mode === "0") resize(Math.max(file.length, Number(offset) + Number(length)));
      else file.inDoubt ||= mode !== "FALLOC_FL_KEEP_SIZE";
    }
  }

  private write(name: string, args: string, written: number, file: DiskFile, opened: Opened): void {
    this.changes += 1;
    const bytes = Buffer.concat(stringsIn(args)).subarray(0, written);
    const given = name.startsWith("p") ? Number(endOf(args, name === "pwritev2" ? 2 : 1)[0]) : -1;
    const offset = opened.position === undefined ? file.length : given >= 0 ? given : opened.position;
    if (given < 0 && opened.position !== undefined) opened.position += written;
    if (bytes.length === written && offset + written <= MOST_FILE_BYTES) file.write(offset, bytes);
    else file.inDoubt = true;
    if (/RWF_D?SYNC/.test(endOf(args, 1)[0] ?? "")) file.sync();
  }
}
