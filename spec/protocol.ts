export const TOOL_PATHS = {
  open_read: "/v1/tools/open_read",
  read_range: "/v1/tools/read_range",
  close_read: "/v1/tools/close_read",
  peek: "/v1/workflows/peek",
} as const;
export type Tool = keyof typeof TOOL_PATHS;
export const TOOLS = Object.keys(TOOL_PATHS) as Tool[];

/** What a run in the ledger can be of. */
export const RUN_TOOLS = [...TOOLS, "transfer"] as const;
export type RunTool = (typeof RUN_TOOLS)[number];

export const transferPath = (leaseId: string): string => `/v1/leases/${leaseId}/content`;
export const RUN_ID_HEADER = "rangecheck-run-id";

export const STATUS_OF_CODE = {
  invalid_input: 400,
  unauthenticated: 401,
  scope_denied: 403,
  state_mismatch: 409,
  integrity_failed: 409,
  source_unavailable: 410,
  unavailable: 503,
} as const;
export type ErrorCode = keyof typeof STATUS_OF_CODE;
export const ERROR_CODES = Object.keys(STATUS_OF_CODE) as ErrorCode[];

export const CLOSE_REFUSED = 1008;
export const CLOSE_TRY_AGAIN = 1013;

/** The path of the ledger over REST (`events`) or WebSocket (`stream`), for the workspace or for one run. */
export const ledgerPath = (view: "events" | "stream", runId?: string): string =>
  `/v1/executions/${runId === undefined ? "" : `${runId}/`}${view}`;
