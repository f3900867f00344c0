export const INLINE_LIMIT_BYTES = 16_384;
export const MAX_RANGE_BYTES = 8_192;
export const MAX_BLOCK_BYTES = 65_536;
export const MAX_TTL_SECONDS = 300;
export const PEEK_TTL_SECONDS = 30;
export const LEAST_MAX_ARTIFACT_BYTES = 1_048_576;
export const MAX_PAGE_LIMIT = 200;
export const DEFAULT_PAGE_LIMIT = 50;

export const PROMPTLY_MS = 5_000;
export const HUNG_MS = 30_000;
export const UNAVAILABLE_MS = 10_000;
export const LIVE_EVENT_MS = 2_000;
export const EXPIRY_GRACE_MS = 1_000;
export const CLIENT_SILENCE_MS = 60_000;
