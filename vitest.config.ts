import { defineConfig } from "vitest/config";

const tests = (suffix: string): string[] => [`{spec,reference,fixtures,suites,reports}/**/*${suffix}`];

// `npm run test:slow` is `--mode slow`.
export default defineConfig(({ mode }) => ({
  test: {
    include: tests(mode === "slow" ? ".slow.test.ts" : ".test.ts"),
    exclude: mode === "slow" ? [] : tests(".slow.test.ts"),
    // A run of the suite can use two cores, but most tests spend much of their time waiting.
    maxWorkers: 2,
    testTimeout: mode === "slow" ? 300_000 : 60_000,
    hookTimeout: mode === "slow" ? 300_000 : 60_000,
  },
}));
