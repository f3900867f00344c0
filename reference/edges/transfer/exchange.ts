import type { IncomingMessage, ServerResponse } from "node:http";
import { STATUS_OF_CODE } from "../../../spec/protocol.ts";
import { type Failure, INPUTS } from "../../../spec/schemas/calls.ts";
import { parseOrRefuse } from "../../core/refusal.ts";
import { Transfer } from "../../core/transfer/transfer.ts";
import { HttpExchange, type Incoming, type Outgoing } from "../http.ts";
import { HttpReceiver } from "./receiver.ts";

export const TRANSFER_PATH = /^\/v1\/leases\/([^/?]+)\/content(?:\?|$)/;
const PathInput = INPUTS.read_range.pick({ lease_id: true });

/** One request for a lease's content. */
export class TransferExchange<
  In extends Incoming = IncomingMessage,
  Out extends Outgoing = ServerResponse,
> extends HttpExchange<In, Out> {
  readonly receiver = new HttpReceiver(this.request, this.response);

  override async serve(): Promise<void> {
    const { services, receiver } = this;
    const outcome = await services.controller.enter(this.credential(), (caller) => {
      const transfer = new Transfer(services, caller, this.leaseId(), receiver);
      return services.transfers.use(
        caller,
        () => transfer.perform(),
        () => receiver.cut(),
      );
    });
    if ("error" in outcome) this.fail(outcome);
    else if (!receiver.isGone) this.response.end("");
  }

  leaseId(): string {
    const [, lease_id] = TRANSFER_PATH.exec(this.request.url?.slice(this.host?.prefix.length) ?? "") ?? [];
    return parseOrRefuse(PathInput, { lease_id }).lease_id;
  }

  fail(failure: Failure): void {
    if (this.receiver.hasBegun || this.receiver.isGone) this.receiver.cut();
    else this.send(STATUS_OF_CODE[failure.error.code], failure);
  }
}
