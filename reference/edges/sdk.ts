// All that the reference runs of the official MCP SDK. The build bundles this module, so users need not install the SDK.
export {
  createMcpHandler,
  isLegacyRequest,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
export { serveStdio } from "@modelcontextprotocol/server/stdio";
export { AjvJsonSchemaValidator } from "@modelcontextprotocol/server/validators/ajv";
