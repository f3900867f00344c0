import type { Config } from "./cli/config.ts";

export type { Reply } from "../spec/judges/history.ts";
export type { ErrorCode, Tool } from "../spec/protocol.ts";
export type { RequirementId } from "../spec/requirements.ts";
export type { ReadyLine as Endpoint, Retained } from "../spec/schemas/control.ts";
export type { FileDriver, StoredFile } from "./http/origins/driven.ts";
export type { HttpConfig } from "./http/origins/index.ts";
export type { PagesAnswer, PagesDriver, PagesRequest } from "./paging/driver.ts";
export type { PagesConfig } from "./paging/settings.ts";
export { type ControlApi, controlApi } from "./targets/control-api.ts";
export type { Call, Driver, RawBody, StreamListener, StreamSocket } from "./targets/driver.ts";
export { httpDriver } from "./targets/http-driver.ts";
export { mcpReply } from "./targets/mcp/reply.ts";
export type { Config };

/** Gives the default export of rangecheck.config.ts its type. */
export const defineConfig = (config: Config): Config => config;
