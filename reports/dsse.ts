import { createHash, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { z } from "zod";

/** A DSSE envelope. Node decodes both of the base64 alphabets that it allows. */
export const Envelope = z.object({
  payloadType: z.string(),
  payload: z.string().regex(/^[\w+/-]*={0,2}$/, "expected base64"),
  signatures: z.array(z.object({ keyid: z.string().optional(), sig: z.string() })).max(100),
});
export type Envelope = z.infer<typeof Envelope>;

/** The bytes that DSSE signs: its pre-authentication encoding of a payload and its type. */
const signedBytes = (type: string, payload: Buffer): Buffer =>
  Buffer.concat([Buffer.from(`DSSEv1 ${Buffer.byteLength(type)} ${type} ${payload.length} `), payload]);

export const publicHalf = (key: KeyObject): KeyObject => (key.type === "public" ? key : createPublicKey(key));

/** The SHA-256 of the public key in DER. */
export const fingerprint = (key: KeyObject): string =>
  createHash("sha256")
    .update(publicHalf(key).export({ type: "spki", format: "der" }))
    .digest("hex");

export const payloadOf = ({ payload }: Envelope): Buffer => Buffer.from(payload, "base64");

export const seal = (payloadType: string, payload: Buffer, key: KeyObject): Envelope => ({
  payloadType,
  payload: payload.toString("base64"),
  signatures: [{ keyid: fingerprint(key), sig: sign(null, signedBytes(payloadType, payload), key).toString("base64") }],
});

/** A `keyid` is not signed, so every signature is tried. */
export function isSignedBy(envelope: Envelope, key: KeyObject): boolean {
  const bytes = signedBytes(envelope.payloadType, payloadOf(envelope));
  return envelope.signatures.some(({ sig }) => verify(null, bytes, key, Buffer.from(sig, "base64")));
}
