import { randomInt, randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { request } from "undici";
import { fieldsOf, show } from "../../../spec/judges/finding.ts";
import { outcomeOf } from "../../../spec/judges/history.ts";
import { HUNG_MS, MAX_RANGE_BYTES, MAX_TTL_SECONDS } from "../../../spec/limits.ts";
import { type Tool, transferPath } from "../../../spec/protocol.ts";
import { now } from "../../targets/clock.ts";
import type { Driver } from "../../targets/driver.ts";
import type { Target } from "../../targets/target.ts";
import { answerTo, TargetFault } from "../bench/sample.ts";
import type { Cluster } from "./cluster.ts";
import type { Contents } from "./contents.ts";

const RETRY_MS = 50;
export const GONE = ["scope_denied", "source_unavailable"];

export interface Output {
  artifact_id: string;
  contents: Contents;
}

/** One workspace's calls in the retention part. Each goes to any process, and is made again if a kill cuts it off. */
export class Keeper {
  /** Uploads with no time whose answer a kill took. They may lawfully be kept, under ids that nobody knows. */
  readonly inDoubt = new Set<string>();
  private readonly workspace = randomUUID();
  private token = "";

  private constructor(private readonly cluster: Cluster) {}

  static async create(cluster: Cluster): Promise<Keeper> {
    const keeper = new Keeper(cluster);
    keeper.token = await keeper.persist("A grant", async (driver) => driver.grant(keeper.workspace, randomUUID()));
    return keeper;
  }

  /** Gives nothing if a kill cut it off. */
  async retain(contents: Contents, keepSeconds?: number): Promise<Output | undefined> {
    const query = keepSeconds ? `?keep_seconds=${keepSeconds}` : "";
    const answer = await this.cluster.onAny((_driver, target) =>
      answerTo("An upload", this.control(target, "POST", query, contents.bytes())),
    );
    if (!answer && !keepSeconds) this.inDoubt.add(contents.mark);
    return answer ? { artifact_id: String(JSON.parse(answer).artifact_id), contents } : undefined;
  }

  /** Sends all but the last byte, and so ends only with its process. */
  async retainUnfinished(target: Target, contents: Contents): Promise<void> {
    async function* body(): AsyncIterable<Buffer> {
      yield contents.bytes().subarray(0, -1);
      await new Promise(() => {});
    }
    await this.control(target, "POST", "", body());
  }

  async delete({ artifact_id }: Output): Promise<void> {
    await this.persist("A deletion", (_driver, target) => this.control(target, "DELETE", `/${artifact_id}`));
  }

  open({ artifact_id, contents }: Output, lease_id: string, expected: string[]): Promise<string> {
    const fields = { artifact_id, lease_id, byte_length: contents.size, ttl_seconds: MAX_TTL_SECONDS };
    return this.call("open_read", contents, fields, expected);
  }

  read({ contents }: Output, lease_id: string, expected: string[]): Promise<string> {
    const [offset, length] = [randomInt(contents.size), 1 + randomInt(MAX_RANGE_BYTES)];
    const right = contents.bytes().toString("base64", offset, offset + length);
    return this.call("read_range", contents, { lease_id, offset, length }, expected, right);
  }

  close({ contents }: Output, lease_id: string, expected = ["ok"]): Promise<string> {
    return this.call("close_read", contents, { lease_id }, expected);
  }

  /** A body that is cut off is asked for again, so the outcome is a whole body or a refusal. */
  async transfer({ contents }: Output, leaseId: string, expected: string[]): Promise<string> {
    const outcome = await this.persist("A transfer", async (_driver, { launchedAt }) => {
      const headers = { authorization: `Bearer ${this.token}` };
      const { statusCode, body } = await request(launchedAt?.url + transferPath(leaseId), { headers });
      if (statusCode !== 200) return available(String(fieldsOf(fieldsOf(await body.json()).error).code));
      const chunks: Buffer[] = [];
      const isWhole = await body
        .forEach((chunk) => void chunks.push(chunk))
        .then(
          () => true,
          () => false,
        );
      const received = Buffer.concat(chunks);
      if (!received.equals(contents.bytes().subarray(0, isWhole ? undefined : received.length))) return "wrong bytes";
      return isWhole ? "ok" : undefined;
    });
    return checked("transfer", outcome, expected);
  }

  private async call(
    tool: Tool,
    { sha256 }: Contents,
    fields: object,
    expected: string[],
    data?: string,
  ): Promise<string> {
    const input = { schema_version: 1, artifact_sha256: sha256, ...fields };
    const outcome = await this.persist(`A ${tool}`, async (driver) => {
      const reply = await driver.call({ tool, token: this.token, input });
      const isWrong = outcomeOf(reply) === "ok" && fieldsOf(fieldsOf(reply.body).data).data_base64 !== data;
      return isWrong ? "wrong bytes" : available(outcomeOf(reply));
    });
    return checked(tool, outcome, expected);
  }

  private async control(
    { launchedAt }: Target,
    method: "POST" | "DELETE",
    rest: string,
    bytes?: Buffer | AsyncIterable<Buffer>,
  ): Promise<string> {
    const url = `${launchedAt?.control_url}/workspaces/${this.workspace}/artifacts${rest}`;
    const { statusCode, body } = await request(url, { method, body: bytes as Buffer });
    const text = await body.text();
    if (statusCode >= 300) throw new Error(`${statusCode} ${show(text)}`);
    return text || "{}";
  }

  private async persist<Value>(
    what: string,
    work: (driver: Driver, target: Target) => Promise<Value | undefined>,
  ): Promise<Value> {
    for (const deadline = now() + HUNG_MS; now() < deadline; await delay(RETRY_MS)) {
      const value = await this.cluster.onAny((driver, target) => answerTo(what, work(driver, target)));
      if (value !== undefined) return value;
    }
    throw new TargetFault(`${what} stayed unavailable, or was cut off each time.`);
  }
}

const available = (outcome: string): string | undefined => (outcome === "unavailable" ? undefined : outcome);

function checked(what: string, outcome: string, expected: string[]): string {
  if (expected.includes(outcome)) return outcome;
  throw new TargetFault(`A ${what} gave ${outcome}, where ${expected.join(" or ")} was due.`);
}
