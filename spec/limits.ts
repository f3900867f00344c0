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
/** What a client may lose of the end of a transfer's body that did not finish. */
export const CLIENT_UNSAVED_BYTES = 1_048_576;

/** A transfer decides access again at least once for so many bytes. */
export const TRANSFER_RECHECK_BYTES = 1_048_576;
/** What a server's own buffers may hold of a transfer, beside the sockets. */
export const TRANSFER_BUFFER_BYTES = 4 * 1_048_576;
export const LEAST_TRANSFERS_AT_ONCE = 8;
export const MAX_TRANSFER_READINGS = 4;
