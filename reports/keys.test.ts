import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readKey } from "./keys.ts";
import { keyPair } from "./testing/keys.ts";
import { scratch } from "./testing/runs.ts";

type Pair = ReturnType<typeof keyPair>;

function read(content: string | Buffer) {
  const path = join(scratch(), "key.pem");
  writeFileSync(path, content);
  return readKey(path, "private");
}

test.each<[string, (pem: string) => string]>([
  ["CR LF and a byte-order mark", (pem) => `\ufeff${pem.replaceAll("\n", "\r\n")}`],
  ["CR alone", (pem) => pem.replaceAll("\n", "\r")],
  ["a note above, and no last line feed", (pem) => `Our key\n${pem.trimEnd()}`],
])("a key with %s is the same key", async (_what, change) => {
  const { key, pem } = keyPair();
  expect((await read(change(pem))).equals(key)).toBe(true);
});

test.each<[string, (pair: Pair) => string | Buffer]>([
  ["it is empty", () => "\n"],
  ["labelled PUBLIC KEY", ({ publicKey }) => publicKey.export({ type: "spki", format: "pem" })],
  [
    "labelled ENCRYPTED PRIVATE KEY",
    ({ key }) => key.export({ type: "pkcs8", format: "pem", cipher: "aes-128-cbc", passphrase: "secret" }),
  ],
  ["has lost its line breaks", ({ pem }) => pem.replaceAll("\n", "\\n")],
  ["it is damaged", ({ pem, body }) => pem.replace(body, body.slice(0, -8))],
  ["it has no line such as", ({ body }) => body],
  [
    "its type is ec",
    () => generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" }),
  ],
  ["larger than 64 KiB", ({ pem }) => pem.padEnd(70_000)],
])("a wrong key is refused with the cause (%s), and is not quoted", async (cause, content) => {
  const pair = keyPair();
  const { message } = await read(content(pair)).catch((error) => error);
  expect(message).toContain(cause);
  expect(message).not.toContain(pair.body.slice(24, 40));
});

test("a key in place of its path is not printed", async () => {
  const { pem, body } = keyPair();
  for (const given of [pem, body, btoa(pem)])
    await expect(readKey(given, "private")).rejects.toThrow(/^Give the path of the key's file, not the key itself\.$/);
});
