import fc from "fast-check";
import { TOOLS } from "../../spec/protocol.ts";
import { property, type ServerCheck } from "./check.ts";
import { compileListing, type McpOffer } from "./history/judge-mcp.ts";

/** Learns the revisions and their listings before any call is made, so that every answer can be held to them. */
export const firstListing = (learn: (offer: McpOffer) => void): ServerCheck =>
  property({
    id: "first-listing",
    covers: ["open.result"],
    given: fc.constant(null),
    async run(context) {
      const { driver } = context.target;
      const { token = "" } = await context.grant();
      const { transport } = context;
      const revisions = await transport.control("finding the revisions of MCP", async () =>
        driver.mcpRevisions?.(token),
      );
      const offer: McpOffer = new Map();
      for (const revision of revisions?.length ? revisions : [undefined]) {
        const listed = await transport.control("tools/list", async () => driver.listTools?.(token, revision));
        offer.set(revision, listed && ("tools" in listed ? await compileListing(listed.tools, TOOLS) : listed.refusal));
      }
      learn(offer);
    },
  });
