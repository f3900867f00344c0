import type { Reply } from "../../../spec/judges/history.ts";
import type { ReadyLine } from "../../../spec/schemas/control.ts";
import { type Call, ControlError, type Driver } from "../driver.ts";
import { bearer, httpDriver } from "../http-driver.ts";
import { type Channel, type McpAnswer, McpFailure } from "./channel.ts";
import { HttpChannel } from "./http-channel.ts";
import { CODE_OF_STATUS, isBusy, mcpReply, refusalWithoutRun } from "./reply.ts";
import { Declined, ERAS, type Era, eraOf, Session } from "./session.ts";
import { Sessions } from "./sessions.ts";

function replyOf({ status, headers, body, text }: McpAnswer): Reply {
  const date = Date.parse(String(headers.date)) || undefined;
  if (status === 200) return { ...mcpReply(body, text), date };
  const code = CODE_OF_STATUS[status];
  if (code) return { ...refusalWithoutRun(code, `status ${status} from /mcp: ${text}`), date };
  return { body: undefined, status, text, byteLength: 0 };
}

/** No call was made, so 403 can have no run and refuses the token, and no other refusal is about the call's input. */
function replyInPlaceOfCall(error: unknown): Reply {
  if (!(error instanceof Declined)) throw error;
  const { method, answer } = error;
  const { status, text } = answer;
  if ([401, 403].includes(status)) return replyOf({ ...answer, status: 401 });
  if (isBusy(status)) return replyOf(answer);
  return { body: undefined, status, text: `${method} at /mcp was answered: ${text}`, byteLength: 0 };
}

/** Overload says nothing of what a server offers, so it becomes the error that has a set-up call tried again. */
function refusalIn(error: unknown): string {
  if (error instanceof Declined && isBusy(error.answer.status)) throw new ControlError(error.message, 503);
  if (error instanceof McpFailure) return error.message;
  throw error;
}

async function revisionIn(channel: Channel, era: Era, token: Call["token"]): Promise<string[]> {
  try {
    const session = await Session.offered(channel, era, bearer(token));
    await session.end();
    return [session.revision];
  } catch (error) {
    refusalIn(error);
    return [];
  }
}

/** The driver for the spec's MCP binding. The ledger and the control API stay as they are over HTTP. */
export async function mcpDriver({ url, control_url }: ReadyLine): Promise<Driver> {
  const base = url.replace(/(\/mcp)?\/?$/, "");
  const endpoint = new URL(`${base}/mcp`);
  const { post: _, ...http } = await httpDriver({ url: base, control_url });
  const channel = new HttpChannel(endpoint);
  const sessions = { old: new Sessions(channel, "old"), new: new Sessions(channel, "new") };
  let usualEra: Era = "old";

  /** A call that names no revision goes in the old era, until the server shows that it has the new one alone. */
  const callInUsualEra = (call: Call): Promise<McpAnswer> =>
    sessions[usualEra].call(call).catch(async (error) => {
      if (!(error instanceof Declined && error.namesNewEra)) throw error;
      usualEra = "new";
      return sessions.new.call(call);
    });

  return {
    ...http,
    call: (call) =>
      (call.revision ? sessions[eraOf(call.revision)].call(call) : callInUsualEra(call)).then(
        replyOf,
        replyInPlaceOfCall,
      ),
    mcpRevisions: async (token) => (await Promise.all(ERAS.map((era) => revisionIn(channel, era, token)))).flat(),
    async listTools(token, revision) {
      let session: Session | undefined;
      try {
        session = await Session.open(channel, revision ? eraOf(revision) : usualEra, bearer(token));
        return { tools: await session.listTools() };
      } catch (error) {
        return { refusal: refusalIn(error) };
      } finally {
        await session?.end();
      }
    },
    officialClient: async (token, revision) =>
      new (await import("./official-client.ts")).OfficialClient(endpoint, token, revision),
    async close() {
      await sessions.old.endIdle();
      await Promise.all([channel.close(), http.close?.()]);
    },
  };
}
