import fc from "fast-check";
import * as damages from "../../../fixtures/generators/damage.ts";
import { uniqueReading } from "../../../fixtures/generators/ranges.ts";
import { DAMAGED, expectOutcome, expectRefusal } from "../case/expect.ts";
import type { StoredFile } from "../case/stored-file.ts";
import { property } from "../check.ts";
import { namesOf, UNIQUE_READING } from "./support/shapes.ts";
import { expectSlice } from "./support/slices.ts";

const METADATA = {
  "another mode for its owner": (file) => file.toggleMode(0o300),
  "another mode for its group": (file) => file.toggleMode(0o020),
  "older times": (file) => file.roundTimes(600),
  "newer times": (file) => file.roundTimes(-600),
} satisfies Record<string, (file: StoredFile) => void>;

const METADATA_CHANGES = namesOf(METADATA);

export const FILE_CHECKS = [
  property({
    id: "something-else-in-the-files-place",
    covers: ["integrity.special-files"],
    requires: ["path"],
    cost: ["process"],
    given: fc.record({ reading: uniqueReading, kind: fc.constantFrom(...damages.STAND_INS), warm: fc.boolean() }),
    examples: damages.STAND_INS.flatMap((kind) =>
      [false, true].map((warm) => ({ reading: UNIQUE_READING, kind, warm })),
    ),
    async run(context, { reading: { binary, range }, kind, warm }) {
      const { owner, artifact, lease } = await context.leased(binary);
      if (warm) await lease.mustRead(range);
      await artifact.damage({ kind });
      expectRefusal(await context.promptly("the read", lease.read(range)), DAMAGED);
      expectOutcome(await context.promptly("the open", owner.lease(artifact).open()), ["ok", ...DAMAGED]);
    },
  }),

  property({
    id: "times-and-mode-change",
    covers: ["integrity.metadata"],
    requires: ["path"],
    given: fc.record({
      reading: uniqueReading,
      changes: fc.array(fc.constantFrom(...METADATA_CHANGES), { minLength: 1, maxLength: 3 }),
    }),
    examples: [{ reading: UNIQUE_READING, changes: METADATA_CHANGES }],
    async run(context, { reading: { binary, range }, changes }) {
      const owner = await context.grant();
      const lease = await owner.open(await owner.retain(binary, { keepTimes: true }));
      const file = lease.artifact.requireFile();
      await lease.mustRead(range);
      for (const change of changes) {
        METADATA[change](file);
        context.steps.add(`give the file ${change}`);
        expectSlice(await lease.read(range));
      }
    },
  }),
];
