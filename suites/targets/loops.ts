export const times = <Value>(count: number, make: (index: number) => Value): Value[] =>
  Array.from({ length: count }, (_, index) => make(index));

/** Runs `work` on several workers, each until `more` says no. */
export async function keepBusy(
  workers: number,
  more: () => boolean,
  work: (worker: number) => Promise<unknown>,
): Promise<void> {
  await Promise.all(
    times(workers, async (worker) => {
      while (more()) await work(worker);
    }),
  );
}

/** Says yes this many times. */
export function upTo(count: number): () => boolean {
  let left = count;
  return () => left-- > 0;
}
