import { expect, test } from "vitest";
import { isInert, judgeTransferHead } from "./transfer.ts";

const SHA = "ab".repeat(32);
const ARTIFACT = { artifact_id: "A", artifact_sha256: SHA, byte_length: 100 };
const LAWFUL = {
  etag: `"${SHA}"`,
  "repr-digest": `sha-512=:AAAA:, sha-256=:${Buffer.from(SHA, "hex").toString("base64")}:`,
  "content-type": "text/plain",
};
const fieldsOf = (fields) => new Map<string, string>(Object.entries(fields));

test.each([
  [{}, 200, {}, []],
  [{}, 200, { etag: `W/"${SHA}"` }, ["transfer.validators"]],
  [{}, 200, { "repr-digest": `sha-256=:${SHA}:` }, ["transfer.validators"]],
  [{}, 304, {}, ["transfer.bytes"]],
  [{ Range: "bytes=-10" }, 206, { "content-range": "bytes 90-95/*" }, []],
  [{ Range: "bytes=-10" }, 206, { "content-range": "bytes 0-10/100" }, ["transfer.range"]],
  [{ Range: "bytes=5-" }, 200, {}, ["transfer.range"]],
  [{ Range: "bytes=100-" }, 200, {}, []],
  [{ Range: "bytes=100-", "If-Match": '"other"' }, 416, {}, ["transfer.conditions"]],
  [{ Range: "bytes=5-", "If-Range": `W/"${SHA}"` }, 200, {}, []],
  [{ Range: "bytes=5-", "If-Range": `"${SHA}"` }, 200, {}, ["transfer.conditions"]],
  [{ "If-None-Match": `"${SHA}"` }, 304, {}, []],
])("a request with %j that gets %i with %j breaks %j", (asked, status, fields, broken) => {
  const head = { status, fields: fieldsOf({ ...LAWFUL, ...fields }) };
  expect([...judgeTransferHead(asked, head, ARTIFACT)].map((it) => it.requirement)).toEqual(broken);
});

test.each([
  [{ "content-type": "image/svg+xml", "x-content-type-options": "nosniff" }, false],
  [{}, false],
  [{ "content-type": "Text/HTML; charset=utf-8", "content-disposition": 'inline; filename="attachment"' }, false],
  [{ "content-type": "text/html", "content-disposition": "Attachment; filename=a" }, true],
  [{ "content-type": "text/html", "content-security-policy": "sandbox allow-scripts" }, true],
  [{ "content-type": "text/html", "content-security-policy": "sandbox allow-scripts allow-same-origin" }, false],
  [{ "content-type": "text/html", "content-security-policy": "default-src 'none'; script-src 'self'" }, false],
  [{ "content-type": "text/html", "content-security-policy": "img-src *, default-src 'none'" }, true],
])("an answer with %j is inert: %s", (fields, inert) => {
  expect(isInert(fieldsOf(fields))).toBe(inert);
});
