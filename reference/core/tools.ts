import { hash } from "node:crypto";
import { MAX_BLOCK_BYTES, MAX_RANGE_BYTES } from "../../spec/limits.ts";
import type { Input, Result } from "../../spec/schemas/calls.ts";
import type { Caller } from "./access.ts";
import type { Leases } from "./leases.ts";
import { Refusal } from "./refusal.ts";
import type { Verifier } from "./verifier.ts";

/** What the three tools do, given a known caller and a well-formed input. */
export class Tools {
  constructor(
    readonly leases: Leases,
    readonly verifier: Verifier,
  ) {}

  async open_read(caller: Caller, input: Input<"open_read">): Promise<Result<"open_read">> {
    const { lease, artifact } = await this.leases.open(caller, input);
    return {
      schema_version: 1,
      lease_id: input.lease_id,
      ...artifact,
      expires_at_epoch: Math.floor(lease.ends_at_ms / 1000),
      max_range_bytes: MAX_RANGE_BYTES,
      read_block_bytes: MAX_BLOCK_BYTES,
    };
  }

  async read_range(caller: Caller, input: Input<"read_range">): Promise<Result<"read_range">> {
    const { lease_id, offset, length } = input;
    const artifact = this.leases.pinned(caller, this.leases.admit(caller, lease_id), input.artifact_sha256);
    const { artifact_id, artifact_sha256, byte_length } = artifact;
    if (offset > byte_length) throw new Refusal("invalid_input", `offset: ${offset} is past the end, ${byte_length}`);

    const { bytes, readCalls } = await this.verifier.read(artifact, offset, length);
    this.recheck(caller, lease_id);
    return {
      schema_version: 1,
      lease_id,
      artifact_id,
      artifact_sha256,
      byte_length,
      offset,
      requested_length: length,
      returned_length: bytes.length,
      data_base64: bytes.toString("base64"),
      range_sha256: hash("sha256", bytes),
      range_ends_at_eof: offset + bytes.length === byte_length,
      verified_byte_length: byte_length,
      read_calls: readCalls,
      maximum_read_request_bytes: MAX_BLOCK_BYTES,
    };
  }

  /** A pass can take seconds, in which the grant, the policy or the lease may have ended. */
  recheck(caller: Caller, leaseId: string): void {
    this.leases.admit(caller, leaseId);
  }

  async close_read(caller: Caller, input: Input<"close_read">): Promise<Result<"close_read">> {
    await this.leases.close(caller, input);
    return { ...input, state: "closed", artifact_deleted: false };
  }
}
