import { createHash } from "node:crypto";

const sha256 = (bytes: Buffer): string => createHash("sha256").update(bytes).digest("hex");

const VECTORS: { name: string; hex: string; reads: [offset: number, length: number][] }[] = [
  {
    name: "empty",
    hex: "",
    reads: [
      [0, 1],
      [1, 1],
    ],
  },
  {
    name: "around the end",
    hex: "00010203040506070809",
    reads: [
      [0, 10],
      [3, 4],
      [9, 8192],
      [10, 1],
      [11, 1],
    ],
  },
  {
    name: "base64 alphabet and padding",
    hex: "fbffbffb",
    reads: [
      [0, 4],
      [0, 3],
      [0, 2],
    ],
  },
  {
    name: "byte-order mark, CR LF, NUL, broken UTF-8",
    hex: "efbbbf610d0a00c328e282ac20",
    reads: [
      [0, 13],
      [10, 2],
    ],
  },
  {
    name: "every byte value",
    hex: Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)).toString("hex"),
    reads: [[0, 256]],
  },
];

function expectedRead(artifact: Buffer, offset: number, length: number): object {
  if (offset > artifact.length) return { offset, length, error: "invalid_input" };
  const slice = artifact.subarray(offset, offset + length);
  const result = {
    returned_length: slice.length,
    data_base64: slice.toString("base64"),
    range_sha256: sha256(slice),
    range_ends_at_eof: offset + slice.length === artifact.length,
  };
  return { offset, length, result };
}

/** Small artifacts with the right answer to some reads, for an implementer's own unit tests. */
export const goldenVectors = (): object[] =>
  VECTORS.map(({ name, hex, reads }) => {
    const artifact = Buffer.from(hex, "hex");
    return {
      name,
      artifact_hex: hex,
      artifact_sha256: sha256(artifact),
      byte_length: artifact.length,
      reads: reads.map(([offset, length]) => expectedRead(artifact, offset, length)),
    };
  });
