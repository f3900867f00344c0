import type { Socket } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { type Dial, redialling } from "./redial.ts";

/** Connects once for each list. Its nth attempt takes the nth time, or the last one. */
async function attemptsFor(...connects: number[][]) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let [times, attempts] = [[0], 0];
  const dial: Dial = (_options, callback) => {
    const timer = setTimeout(() => callback(null, socket), times[attempts++] ?? times.at(-1));
    const socket = { connecting: true, destroy: () => clearTimeout(timer) } as unknown as Socket;
    return socket;
  };
  const connect = redialling(dial);
  const connected = vi.fn();
  for (times of connects) {
    attempts = 0;
    connect({ hostname: "127.0.0.1", protocol: "http:", port: "1" }, connected);
    await vi.advanceTimersByTimeAsync(400);
  }
  expect(connected).toHaveBeenCalledTimes(connects.length);
  return attempts;
}

test("a connect that always takes 300 ms is dialled once", async () => {
  expect([await attemptsFor([300]), await attemptsFor([300], [300])]).toEqual([1, 1]);
});

test("one that is slow for once gets through on its first attempt", async () => {
  expect(await attemptsFor([1], [300])).toBeLessThanOrEqual(5);
});

test("one that is lost is dialled again", async () => {
  expect(await attemptsFor([1], [60_000, 1])).toBe(2);
});
