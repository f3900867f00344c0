import type { Socket } from "node:net";
import { buildConnector } from "undici";

const FIRST_WAIT_MS = 50;
const MOST_REDIALS = 60;

const dial = buildConnector({ timeout: 0 }) as (...args: Parameters<buildConnector.connector>) => Socket;

/**
 * A server with a short listen queue, like Python's of 5, drops connection attempts in a burst. The kernel retries
 * them all in step, ever later, until the server looks hung. Dialling anew, at scattered times, gets each through.
 */
export function redial(options: buildConnector.Options, callback: buildConnector.Callback, redials = 0): void {
  const socket = dial(options, (...result) => {
    clearTimeout(timer);
    callback(...result);
  });
  const again = (): void => {
    if (!socket.connecting || redials >= MOST_REDIALS) return;
    socket.destroy();
    redial(options, callback, redials + 1);
  };
  // One more turn first, in which news of the connection can come.
  const timer = setTimeout(() => setImmediate(again), FIRST_WAIT_MS * (1 + Math.random()) * (1 + redials / 10));
}
