import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./runs.ts";

/** A new Ed25519 pair, also in files that last as long as the test. */
export function keyPair() {
  const { privateKey: key, publicKey } = generateKeyPairSync("ed25519");
  const folder = scratch();
  const [keyFile, publicFile] = [join(folder, "signing-key.pem"), join(folder, "public.pem")];
  const pem = key.export({ type: "pkcs8", format: "pem" }).toString();
  writeFileSync(keyFile, pem);
  writeFileSync(publicFile, publicKey.export({ type: "spki", format: "pem" }));
  return { key, publicKey, keyFile, publicFile, pem, body: pem.split("\n")[1] as string };
}
