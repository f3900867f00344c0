import { type Check, propertyFor } from "../engine/check.ts";
import type { HttpContext } from "./context.ts";

/** What a lawful server may lack, each with the reason that its checks then give. */
export const LACKS = {
  multipart: "the server sends no multipart/byteranges",
  HEAD: "the server refuses HEAD",
  "an ETag": "the server sends no ETag",
  "a strong ETag": "the server sends no strong ETag",
  "Last-Modified": "the server sends no Last-Modified",
  "a validator field": "the server sends no ETag and no Last-Modified",
  "a validator": "the server sends no usable validator",
  "a strong validator": "the server sends no strong ETag and no Last-Modified",
  "a 304": "the server never answers 304",
  compression: "the server does not compress",
  digests: "the server sends no digest",
  "replaced files": "the server goes on serving what it saw before a file was replaced",
  "a sparse file": "there is no sparse file here",
};
export type Feature = keyof typeof LACKS;

interface Further {
  requires?: Feature[];
  /** It proves nothing of a server that ignores every `Range`. */
  ranged?: boolean;
  /** It needs a file of the harness's own. */
  writes?: boolean;
  /** What it finds rests on earlier replacements, so a second run would not show the steps that matter. */
  replaces?: boolean;
  /** How many of its cases may run together. */
  atOnce?: number;
}

export type HttpCheck = Check<HttpContext> & Further;

export const property = propertyFor<HttpContext, Further>();
