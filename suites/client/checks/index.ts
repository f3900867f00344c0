import type { ClientCheck } from "../check.ts";
import { BLEND_CHECKS } from "./blend.ts";
import { ENVIRONMENT_CHECKS, SILENCE_CHECK } from "./environment.ts";
import { FINISH_CHECKS } from "./finishes.ts";
import { KEEPING_CHECKS } from "./keeping.ts";
import { MANNER_CHECKS } from "./manners.ts";
import { OUTPUT_CHECKS } from "./output.ts";
import { PIECE_CHECKS } from "./pieces.ts";
import { REFUSAL_CHECKS } from "./refusals.ts";
import { TRANSFER_CHECKS } from "./transfer.ts";
import { WHOLE_CHECKS } from "./whole.ts";

/** Those that wait longest come first, so that the others run meanwhile. */
export const CLIENT_CHECKS: ClientCheck[] = [
  SILENCE_CHECK,
  ...REFUSAL_CHECKS,
  ...TRANSFER_CHECKS,
  ...KEEPING_CHECKS,
  ...BLEND_CHECKS,
  ...WHOLE_CHECKS,
  ...PIECE_CHECKS,
  ...MANNER_CHECKS,
  ...OUTPUT_CHECKS,
  ...FINISH_CHECKS,
  ...ENVIRONMENT_CHECKS,
];
