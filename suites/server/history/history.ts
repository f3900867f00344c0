import { now } from "../../targets/clock.ts";
import { ControlError } from "../../targets/driver.ts";
import type { Operation, SetUp, Span } from "./operations.ts";

/** Collects the operations of one case. */
export class History {
  readonly operations: Operation[] = [];

  note<Noted extends Operation>(operation: Noted): Noted {
    this.operations.push(operation);
    return operation;
  }

  /** Records work that may be cut off. `told` adds what its answer says. */
  async during<Value>(about: SetUp, work: () => Promise<Value>, told?: (value: Value) => object): Promise<Value> {
    const span: Span = this.note({ ...about, sentAt: now(), endedAt: Infinity, unsure: true });
    try {
      const value = await work();
      Object.assign(span, told?.(value), { endedAt: now(), unsure: false });
      return value;
    } catch (error) {
      if (error instanceof ControlError) span.endedAt = now();
      throw error;
    }
  }

  atOnce(about: SetUp, work: () => void): void {
    const sentAt = now();
    work();
    this.note({ ...about, sentAt, endedAt: now() });
  }
}
