import type { Fields } from "../../../spec/judges/finding.ts";
import type { CallExchange, PageExchange } from "../../../spec/judges/history.ts";
import type { RequestFields } from "../../../spec/judges/http/exchange.ts";
import type { Tool } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { Handle } from "../../../spec/schemas/calls.ts";
import type { Step } from "../../engine/step-log.ts";
import type { RawBody } from "../../targets/driver.ts";
import type { Target } from "../../targets/target.ts";
import type { Call, Grantee } from "./operations.ts";

/** Who sends a request, and to which process. */
export interface Sender {
  name: string;
  token: string | undefined;
  actor: Grantee | undefined;
  target: Target;
}

/** An artifact as the suite generated it. */
export interface Contents {
  id: string;
  handle: Handle;
  bytes: Buffer;
  size: number;
  mediaType: string;
  everDamaged: boolean;
  /** It has a time, or its deletion has been asked for. */
  mayEnd: boolean;
}

/** How to send a call, where that is not the plain way. */
export interface Sending {
  /** Fields laid over the lawful input. */
  change?: Fields;
  /** Sets its findings apart from those of the tool's other calls, such as "with a bad offset". */
  variety?: string;
  raw?: RawBody & { name: string };
  hangUp?: AbortSignal;
  /** A dropped connection ends the call with no answer, and it is not tried again. */
  mayDrop?: boolean;
  /** It is among the steps only if it turns out to be wrong. */
  quiet?: boolean;
}

export interface CallRequest extends Sending {
  tool: Tool;
  input: Fields;
  /** What the steps say of it, such as "lease 1". */
  label: string;
  /** What a success must be about, and the block size that its lease announced. */
  artifact: Contents;
  blockBytes?: number;
}

export interface TransferAsking {
  leaseId: string;
  label: string;
  artifact: Contents;
  headers?: RequestFields;
  /** `unavailable` is taken for its answer, and it is not tried again. */
  mayBeBusy?: boolean;
  quiet?: boolean;
  /** What a body breaks that is ended early, or left hanging. */
  ifBroken?: RequirementId;
}

export interface Told {
  step: Step;
  operation: Call;
  /** The kind of request, with nothing that varies from case to case. */
  asked: string;
  /** Why there was no answer. */
  silence?: string;
}

export type Answer = CallExchange &
  Told & {
    /** When its first try was sent, which is before `sentAt` if the server had it try again. */
    firstSentAt: number;
    artifact: Contents;
    bytes?: Uint8Array;
  };
export type PageAnswer = PageExchange & Told;
