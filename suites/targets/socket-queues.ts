import { readFile } from "node:fs/promises";
import type { ProcessTree } from "./process-tree.ts";

interface TcpSocket {
  port: number;
  peerPort: number;
  /** Bytes that wait to be sent, or to be read. */
  queued: number;
  descriptor: string;
}

const hexAfterColon = (text = ""): number => Number.parseInt(text.slice(text.indexOf(":") + 1), 16);

/** As Linux lists them. Elsewhere there are none. */
async function tcpSockets(): Promise<TcpSocket[]> {
  const tables = await Promise.all(["tcp", "tcp6"].map((it) => readFile(`/proc/net/${it}`, "latin1").catch(() => "")));
  return tables
    .flatMap((table) => table.trim().split("\n").slice(1))
    .map((row) => row.trim().split(/\s+/))
    .map(([, local, remote, , queues = "", , , , , inode]) => ({
      port: hexAfterColon(local),
      peerPort: hexAfterColon(remote),
      queued: Number.parseInt(queues, 16) + hexAfterColon(queues),
      descriptor: `socket:[${inode}]`,
    }));
}

/**
 * How many bytes the sockets hold between a target and the harness's connection at this port. `isAll` tells that the
 * connection ends in the target's own processes, so that no unseen proxy holds more.
 */
export async function queuedFor(localPort?: number, tree?: ProcessTree): Promise<{ bytes: number; isAll: boolean }> {
  const sockets = await tcpSockets();
  const owned = new Set(tree?.descriptors());
  const ends = sockets.filter(({ port, peerPort }) => port === localPort || peerPort === localPort);
  const front = ends.find(({ peerPort, descriptor }) => peerPort === localPort && owned.has(descriptor));
  const behind = sockets.filter(({ port, descriptor }) => owned.has(descriptor) && port !== front?.port);
  return { bytes: [...ends, ...behind].reduce((sum, { queued }) => sum + queued, 0), isAll: front !== undefined };
}
