export class TimedOut extends Error {}

/** Settles as `work` does, or rejects with TimedOut, or with the signal's reason. The work itself is not stopped. */
export function within<Value>(limitMs: number, work: Value | Promise<Value>, signal?: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => settle(reject, signal?.reason);
    // One more turn first: after a stall of this process, the answer may be waiting to be read.
    const timer = setTimeout(
      () => setImmediate(settle, reject, new TimedOut(`no answer in ${limitMs / 1000} s`)),
      limitMs,
    );
    function settle<Result>(how: (result: Result) => void, result: Result): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      how(result);
    }
    Promise.resolve(work).then(
      (value) => settle(resolve, value),
      (error) => settle(reject, error),
    );
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
  });
}
