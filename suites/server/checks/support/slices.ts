import { hash } from "node:crypto";
import type { RequirementId } from "../../../../spec/requirements.ts";
import type { Artifact } from "../../case/artifact.ts";
import { expectSuccess, expectThat, WrongAnswer } from "../../case/expect.ts";
import type { Answer } from "../../history/answer.ts";

/** The recorder judges every result in detail. This is for a check whose own point is that the right bytes came. */
export function expectSlice(read: Answer, requirement?: RequirementId): Uint8Array {
  expectSuccess(read, requirement);
  const offset = Number(read.input.offset);
  const expected = read.artifact.bytes.subarray(offset, offset + Number(read.input.length));
  const { bytes = new Uint8Array(), step } = read;
  if (expected.equals(bytes)) return bytes;
  const describe = (it: Uint8Array): string => `${it.length} bytes with SHA-256 ${hash("sha256", it)}`;
  throw new WrongAnswer(
    {
      requirement,
      kind: `${read.asked} gives other bytes`,
      message: `${step.text()}, with other bytes`,
      expected: describe(expected),
      actual: describe(bytes),
    },
    step,
  );
}

/** Puts the pieces together as a client would. */
export function expectRebuilt(artifact: Artifact, reads: Answer[], requirement?: RequirementId): void {
  const whole = Buffer.alloc(artifact.size);
  for (const read of reads) whole.set(expectSlice(read, requirement), Number(read.input.offset));
  const sha256 = hash("sha256", whole);
  expectThat(
    sha256 === artifact.sha256,
    "the pieces do not rebuild the artifact",
    artifact.sha256,
    sha256,
    requirement,
  );
}
