import { arch, availableParallelism, cpus, platform } from "node:os";

/** One line of a table that is printed as its figures come. A negative width aligns to the left. */
export const row = (widths: number[], cells: string[]): string =>
  cells
    .map((cell, index) => {
      const width = widths[index] ?? 0;
      return width < 0 ? cell.padEnd(-width) : cell.padStart(width);
    })
    .join("  ")
    .trimEnd();

/** No timing is good for more than three digits. */
export const rounded = (value: number): string => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

export const against = (a: number, b: number, unit: string): string =>
  `${rounded(a)} ${unit} against ${rounded(b)} ${unit}`;

export const machine = (): string =>
  `${availableParallelism()} cores of ${cpus()[0]?.model ?? arch()}, ${platform()}, Node ${process.versions.node}`;
