import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { messageOf, UsageError } from "./usage-error.ts";

const MAX_KEY_BYTES = 65_536;

// How a private key looks as PEM, as the body of that, and as PEM in base64.
const KEY_IN_PLACE_OF_PATH = /PRIVATE KEY|^MC4CAQ|^LS0tLS1/;

const KINDS = {
  private: { parse: createPrivateKey, recipe: "openssl genpkey -algorithm ed25519 -out key.pem" },
  public: { parse: createPublicKey, recipe: "openssl pkey -in key.pem -pubout -out public.pem" },
};

/** OpenSSL's own errors name no cause. This quotes the label alone, which is no secret. */
function whatItHolds(text: string, expected: string): string {
  if (text.trim() === "") return "it is empty";
  const label = /-----BEGIN ([A-Z0-9 ]{1,40})-----/.exec(text)?.[1];
  if (!label) return "it has no line such as -----BEGIN PRIVATE KEY-----, in UTF-8";
  return label === expected ? "it is damaged, or has lost its line breaks" : `it is labelled ${label}`;
}

function parseKey(text: string, kind: keyof typeof KINDS): KeyObject {
  try {
    return KINDS[kind].parse(text.replace(/\r\n?/g, "\n"));
  } catch {
    throw new Error(whatItHolds(text, `${kind.toUpperCase()} KEY`));
  }
}

/** Reads an Ed25519 key in PEM. The path may be a pipe, so that a key need not be on disk. */
export async function readKey(path: string, kind: keyof typeof KINDS): Promise<KeyObject> {
  if (KEY_IN_PLACE_OF_PATH.test(path)) throw new UsageError("Give the path of the key's file, not the key itself.");
  try {
    const bytes = await buffer(createReadStream(path, { end: MAX_KEY_BYTES }));
    if (bytes.length > MAX_KEY_BYTES) throw new Error("it is larger than 64 KiB");
    const key = parseKey(new TextDecoder().decode(bytes), kind);
    if (key.asymmetricKeyType !== "ed25519") throw new Error(`its type is ${key.asymmetricKeyType}`);
    return key;
  } catch (error) {
    throw new UsageError(
      `Cannot use the key ${path}: ${messageOf(error)}. It must be an unencrypted Ed25519 ${kind} key in PEM, as from \`${KINDS[kind].recipe}\`.`,
    );
  }
}
