export * from "../index.ts";
export { nodeCodec } from "./codec.ts";
export { type DownloadToOptions, downloadTo } from "./download.ts";
export { save } from "./save.ts";
export { FileStore } from "./store.ts";
export { nodeTransport } from "./transport.ts";
