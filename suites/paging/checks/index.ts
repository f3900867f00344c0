import type { PagingCheck } from "../check.ts";
import { NAME_CHECKS } from "./names.ts";
import { POSITION_CHECKS } from "./positions.ts";
import { WALK_CHECKS } from "./walks.ts";
import { WINDOW_CHECKS } from "./windows.ts";

export const PAGING_CHECKS: PagingCheck[] = [...WINDOW_CHECKS, ...POSITION_CHECKS, ...WALK_CHECKS, ...NAME_CHECKS];
