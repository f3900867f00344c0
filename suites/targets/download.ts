import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import type { TransferReply } from "./driver.ts";
import { redialling } from "./redial.ts";

const dial = redialling();

/** A GET on a connection of its own, whose body is read only as it is asked for. */
export async function download(url: URL, headers: Record<string, string>, signal: AbortSignal): Promise<TransferReply> {
  const { protocol, host, port, pathname } = url;
  const socket = await new Promise<Socket>((resolve, reject) =>
    dial({ protocol, host, port, hostname: url.hostname.replace(/^\[|\]$/g, "") }, (error, connected) =>
      error ? reject(error) : resolve(connected),
    ),
  );
  // On a connection that is to be closed anyway, a body that is ended early would look like one that is cut off.
  const kept = { host, connection: "keep-alive", "accept-encoding": "identity", ...headers };
  const request = get({ path: pathname, headers: kept, createConnection: () => socket }).on("error", () => {});
  const hangUp = (): void => void socket.destroy();
  if (signal.aborted) hangUp();
  else signal.addEventListener("abort", hangUp);
  const [response] = (await once(request, "response")) as [IncomingMessage];
  response.on("error", () => {});
  return { status: response.statusCode ?? 0, headers: response.headers, body: response, localPort: socket.localPort };
}
