// All that the suites run of the official MCP SDK. The build bundles this module, so users need not install the SDK.
export { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
export { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";
