import { callModelTool } from "../edges/model/call.ts";
import { served } from "./served.ts";

/** About 5 MB, with one error at line 41,235. */
export function buildLog() {
  const line = (n: number) =>
    n === 41_235
      ? "ERROR linker: undefined symbol crc32"
      : `INFO compiled src/module_${n % 977}/unit_${n}.c in ${n % 89} ms`;
  return Array.from({ length: 72_000 }, (_, index) => `2026-01-01T10:00:00Z ${line(index + 1)}\n`).join("");
}

/** A server with the tools for a model, called in this process. */
export async function modelTools(afterPass?) {
  const world = await served(1, afterPass);
  const { services } = world.server;
  const retain = async (content: string | Uint8Array, mediaType = "text/plain") =>
    (await services.artifacts.retain(world.workspace, [Buffer.from(content)], mediaType)).artifact_id;
  const caller =
    (tool) =>
    async (input: object, token = world.token) => {
      const answer = await callModelTool(services, tool, token, input);
      const { text = "" } = answer.content[0];
      return {
        ...answer,
        text,
        cursor: /cursor "(\w+)"[^\n]*$/.exec(text.split("\n").at(-1))?.[1],
        size: Buffer.byteLength(JSON.stringify(answer)),
      };
    };
  return { ...world, retain, read: caller("read_output"), search: caller("search_output") };
}
