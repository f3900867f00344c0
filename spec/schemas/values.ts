import { z } from "zod";
import { HASH_PATTERN, ID_PATTERN } from "../patterns.ts";

export const Id = z.string().regex(ID_PATTERN, "expected a lower-case hyphenated UUID");
export const Hash = z.string().regex(HASH_PATTERN, "expected 64 lower-case hex digits");
export const Count = z.int().min(0);
