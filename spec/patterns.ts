// Apart from the schemas, for programs that must start too quickly to load those.
export const ID_PATTERN = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
export const HASH_PATTERN = /^[0-9a-f]{64}$/;
