import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DiskFile, DiskFolder, type DiskNode } from "./disk.ts";

/** What a loss of power did to a directory. Paths are relative to it. */
export interface Loss {
  /** Such as "blobs/a, whose name was not synced". */
  lost: string[];
  /** Files and folders that are not as the trace has them, and were kept whole. */
  inDoubt: string[];
}

const isKnown = (node: DiskNode): boolean =>
  node instanceof DiskFile ? !node.inDoubt : [...node.synced.values()].every(isKnown);

/** Holds the image against the real directory. Whatever differs was changed unseen, and so may have been synced unseen. */
function verify(folder: DiskFolder, root: string, at: string, loss: Loss): void {
  const real = readdirSync(join(root, at), { withFileTypes: true }).filter((it) => it.isFile() || it.isDirectory());
  const matching = real.filter((it) => folder.names.get(it.name) instanceof (it.isFile() ? DiskFile : DiskFolder));
  if (matching.length !== real.length || matching.length !== folder.names.size) {
    for (const name of folder.names.keys()) if (!matching.some((it) => it.name === name)) folder.names.delete(name);
    folder.sync();
    loss.inDoubt.push(`${at || "."}/`);
  }
  for (const [name, node] of folder.names) {
    const path = join(at, name);
    if (node instanceof DiskFolder) verify(node, root, path, loss);
    else {
      const contents = readFileSync(join(root, path));
      for (const write of node.cutOffWrites) if (!contents.equals(node.contents)) write();
      node.inDoubt ||= !contents.equals(node.contents);
      if (node.inDoubt) loss.inDoubt.push(path);
    }
  }
}

function create(node: DiskNode, path: string): void {
  if (node instanceof DiskFile) writeFileSync(path, node.synced);
  else {
    mkdirSync(path);
    for (const [name, child] of node.synced) create(child, join(path, name));
  }
}

/** In place, so that the file keeps its links. It may be read-only. */
function rewrite(path: string, contents: Buffer): void {
  const { mode } = statSync(path);
  chmodSync(path, mode | 0o200);
  writeFileSync(path, contents);
  chmodSync(path, mode);
}

function revert(folder: DiskFolder, root: string, at: string, loss: Loss): void {
  for (const name of new Set([...folder.names.keys(), ...folder.synced.keys()])) {
    const [node, synced, path] = [folder.names.get(name), folder.synced.get(name), join(at, name)];
    if (node !== synced) {
      rmSync(join(root, path), { recursive: true, force: true });
      if (synced) create(synced, join(root, path));
      if (node) loss.lost.push(`${path}, whose name was not synced`);
    } else if (node instanceof DiskFolder) revert(node, root, path, loss);
    else if (node && !node.inDoubt && !node.contents.equals(node.synced)) {
      rewrite(join(root, path), node.synced);
      loss.lost.push(`what was written to ${path} and not synced`);
    }
  }
}

/** Puts the directory at `root` back to what was synced of it. Where in doubt, it keeps the data. */
export function undoUnsynced(image: DiskFolder, root: string): Loss {
  const loss: Loss = { lost: [], inDoubt: [] };
  verify(image, root, "", loss);
  // A name goes back only to contents that are known.
  for (const folder of image.nodes()) {
    if (!(folder instanceof DiskFolder)) continue;
    if ([...folder.synced].some(([name, node]) => folder.names.get(name) !== node && !isKnown(node))) folder.sync();
  }
  revert(image, root, "", loss);
  return loss;
}
