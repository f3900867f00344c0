import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";

/** Room for a client that opens a connection for each of a thousand reads at once. */
const BACKLOG = 4_096;

/** Listens on loopback, and returns the URL. Port 0 takes a free one. */
export async function listen(server: Server, port: number): Promise<string> {
  await once(server.listen({ host: "127.0.0.1", port, backlog: BACKLOG }), "listening").catch((error) => {
    throw error.code === "EADDRINUSE"
      ? new Error(`Port ${port} is in use. Choose another, as with --port.`, { cause: error })
      : error;
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
