import type { Socket } from "node:net";
import { buildConnector } from "undici";

const LEAST_WAIT_MS = 50;
/** Until a connect has succeeded, a slow one cannot be told from a lost one. The kernel retries after this too. */
const LONGEST_WAIT_MS = 1_000;
const MOST_REDIALS = 60;

export type Dial = (...args: Parameters<buildConnector.connector>) => Socket;

/**
 * A server with a short listen queue, like Python's of 5, drops connection attempts in a burst. The kernel retries
 * them all in step, ever later, until the server looks hung. Dialling anew, at scattered times, gets each through.
 * The first attempt is kept meanwhile, since it may be merely slow.
 */
export function redialling(dial = buildConnector({ timeout: 0 }) as Dial): buildConnector.connector {
  let quickestMs = Infinity;
  return (options, callback) => {
    const attempts: Socket[] = [];
    let timer: NodeJS.Timeout | undefined;
    let settled = false;
    const attempt = (redials: number): void => {
      const dialledAt = performance.now();
      const socket = dial(options, (...result) => {
        if (settled) return;
        settled = true;
        clearTimeout(timer);
        for (const other of attempts) if (other !== socket) other.destroy();
        if (!result[0]) quickestMs = Math.min(quickestMs, performance.now() - dialledAt);
        callback(...result);
      });
      attempts.push(socket);
      const again = (): void => {
        if (settled || attempts.some((it) => !it.connecting) || redials >= MOST_REDIALS) return;
        attempts.splice(1)[0]?.destroy();
        attempt(redials + 1);
      };
      const waitMs = Math.min(Math.max(LEAST_WAIT_MS, 3 * quickestMs) * 1.25 ** redials, LONGEST_WAIT_MS);
      // One more turn first, in which news of the connection can come.
      timer = setTimeout(() => setImmediate(again), waitMs * (1 + Math.random()));
    };
    attempt(0);
  };
}
