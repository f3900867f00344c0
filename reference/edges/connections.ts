import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";

/** What a connection last did: nothing yet, a request with this response, or an upgrade. */
type Use = undefined | ServerResponse | "stream";

const isIdle = (use: Use): boolean => use !== "stream" && (!use || use.writableFinished || !use.req.complete);

/**
 * Keeps a server's sockets from taking the descriptors that its files need. Past the limit, the connection that has
 * been idle longest makes room, so that idle ones shut nobody out. If all the others are busy, that is the new one.
 */
export function limitConnections(server: Server, limit: number): void {
  const uses = new Map<Duplex, Use>();
  const note = ({ socket }: IncomingMessage, use: Use): unknown => uses.delete(socket) && uses.set(socket, use);
  server.on("request", note);
  server.on("upgrade", (request) => note(request, "stream"));
  server.on("connection", (socket) => {
    uses.set(socket, undefined);
    socket.on("close", () => uses.delete(socket));
    for (const [oldest, use] of uses) {
      if (uses.size <= limit) break;
      if (isIdle(use) && uses.delete(oldest)) oldest.destroy();
    }
  });
}
