import type { Tool } from "../../spec/protocol.ts";
import { type Envelope, type Failure, INPUTS } from "../../spec/schemas/calls.ts";
import type { Access, Credential } from "./access.ts";
import type { Capacity } from "./capacity.ts";
import { parseOrRefuse, Refusal } from "./refusal.ts";
import type { Runner } from "./runner.ts";
import type { Caller } from "./storage.ts";

/** Where a call from any edge enters. It never rejects, and a call that is refused before its run has a null run id. */
export class Controller {
  constructor(
    private readonly access: Access,
    private readonly runner: Runner,
    private readonly capacity: Capacity,
  ) {}

  call(tool: Tool, credential: Credential, input: unknown): Promise<Envelope> {
    return this.enter(credential, (caller) => this.runner.run(caller, tool, parseOrRefuse(INPUTS[tool], input)));
  }

  async enter<Answer>(credential: Credential, work: (caller: Caller) => Promise<Answer>): Promise<Answer | Failure> {
    try {
      const caller = await this.access.authenticate(credential);
      return await this.capacity.use(caller, () => work(caller));
    } catch (error) {
      return Refusal.from(error).envelope(null);
    }
  }
}
