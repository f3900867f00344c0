import { z } from "zod";

export const ID_PATTERN = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
export const HASH_PATTERN = /^[0-9a-f]{64}$/;

export const Id = z.string().regex(ID_PATTERN, "expected a lower-case hyphenated UUID");
export const Hash = z.string().regex(HASH_PATTERN, "expected 64 lower-case hex digits");
export const Count = z.int().min(0);
