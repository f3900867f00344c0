import { randomInt, randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { MIB } from "../../../fixtures/generators/binary.ts";
import { EXPIRY_GRACE_MS } from "../../../spec/limits.ts";
import { now } from "../../targets/clock.ts";
import { TargetFault } from "../bench/sample.ts";
import { Contents } from "./contents.ts";
import { GONE, type Keeper, type Output } from "./keeper.ts";

const SIZES = [100, 9_000, 9_000, 70_000, 70_000, 300_000, 3 * MIB];
const MOST_KEPT = 12;
const RECENT = 8;
const OK = ["ok"];

/** What becomes of one workspace's outputs: they are kept, deleted under their readers, or left to their time. */
export class Lives {
  readonly kept: Output[] = [];
  readonly counts = { retained: 0, deleted: 0, expired: 0, outlived: 0 };

  /** `recent` is shared among workspaces, and a third of the uploads repeat something in it. */
  constructor(
    readonly keeper: Keeper,
    private readonly recent: Contents[],
  ) {}

  async keep(): Promise<void> {
    const output = await this.retain();
    if (output) await this.readWhole(output).then(() => this.kept.push(output));
    if (this.kept.length <= MOST_KEPT) return;
    const [old] = this.kept.splice(randomInt(this.kept.length), 1) as [Output];
    await this.readWhole(old);
    await this.deleteUnderReaders(old);
  }

  async delete(): Promise<void> {
    const output = await this.retain();
    if (output) await this.deleteUnderReaders(output);
  }

  async expire(): Promise<void> {
    const { keeper } = this;
    const [seconds, sentAt, lease] = [1 + randomInt(2), now(), randomUUID()];
    const output = await this.retain(seconds);
    if (!output) return;
    const timeUp = delay(seconds * 1000 + EXPIRY_GRACE_MS);
    // Half of the opens race the collector.
    if (randomInt(2) === 0) await delay(seconds * 1000 - randomInt(100));
    const isOpen = (await keeper.open(output, lease, [...OK, ...GONE])) === "ok";
    if (!isOpen && now() - sentAt < seconds * 1000) throw new TargetFault("An output was gone before its time.");
    await timeUp;
    await keeper.open(output, randomUUID(), GONE);
    if (isOpen) await Promise.all([keeper.read(output, lease, OK), keeper.transfer(output, lease, OK)]);
    // An open whose answer a kill took may have made the lease all the same.
    await keeper.close(output, lease, isOpen ? OK : [...OK, ...GONE]);
    this.counts.expired += 1;
    this.counts.outlived += Number(isOpen);
  }

  async readWhole(output: Output): Promise<void> {
    const { keeper } = this;
    const lease = randomUUID();
    await keeper.open(output, lease, OK);
    await Promise.all([keeper.read(output, lease, OK), keeper.transfer(output, lease, OK)]);
    await keeper.close(output, lease);
  }

  private async deleteUnderReaders(output: Output): Promise<void> {
    const { keeper } = this;
    const [lease, either] = [randomUUID(), [...OK, ...GONE]];
    await keeper.open(output, lease, OK);
    const deletion = delay(randomInt(10)).then(() => keeper.delete(output));
    await Promise.all([keeper.read(output, lease, either), keeper.transfer(output, lease, either), deletion]);
    await Promise.all([keeper.read(output, lease, GONE), keeper.open(output, randomUUID(), GONE)]);
    await keeper.close(output, lease);
    this.counts.deleted += 1;
  }

  private async retain(keepSeconds?: number): Promise<Output | undefined> {
    const contents = this.recent[randomInt(3 * RECENT)] ?? new Contents(SIZES[randomInt(SIZES.length)] as number);
    this.recent.unshift(contents);
    this.recent.splice(RECENT);
    const output = await this.keeper.retain(contents, keepSeconds);
    if (output) this.counts.retained += 1;
    return output;
  }
}
