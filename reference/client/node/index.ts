export * from "../index.ts";
export { nodeCodec } from "./codec.ts";
export { save } from "./save.ts";
export { FileStore } from "./store.ts";
export { nodeTransport } from "./transport.ts";
