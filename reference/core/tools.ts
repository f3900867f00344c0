import { hash } from "node:crypto";
import { MAX_BLOCK_BYTES, MAX_RANGE_BYTES } from "../../spec/limits.ts";
import type { Input, Result } from "../../spec/schemas/calls.ts";
import type { Access } from "./access.ts";
import { admitRead, decideClose, decideOpen, ownArtifactId } from "./admission.ts";
import { epochOf } from "./lease-clock.ts";
import type { Ledger, Run } from "./ledger.ts";
import { Refusal } from "./refusal.ts";
import type { Caller, Records } from "./storage.ts";
import type { Verifier } from "./verifier.ts";

/** What the three tools do, given a known caller and a well-formed input. */
export class Tools {
  constructor(
    private readonly records: Records,
    private readonly access: Access,
    private readonly ledger: Ledger,
    private readonly verifier: Verifier,
  ) {}

  async open_read(caller: Caller, input: Input<"open_read">, run: Run): Promise<Result<"open_read">> {
    const { lease_id, artifact_id } = input;
    const { lease, artifact } = await this.ledger.startWith(run, (events) =>
      this.records.changeLease({ caller, lease_id, artifact_id }, events, (facts) => decideOpen(caller, input, facts)),
    );
    return {
      schema_version: 1,
      lease_id,
      ...artifact,
      expires_at_epoch: epochOf(lease.ends_at_ms),
      max_range_bytes: MAX_RANGE_BYTES,
      read_block_bytes: MAX_BLOCK_BYTES,
      transfer: true,
    };
  }

  async read_range(caller: Caller, input: Input<"read_range">, run: Run): Promise<Result<"read_range">> {
    const { lease_id, offset, length } = input;
    const lookup = { caller, lease_id };
    const facts = await this.records.lookUp(lookup);
    run.artifact_id = ownArtifactId(caller, facts);
    const artifact = admitRead(caller, input, facts);
    const { artifact_id, artifact_sha256, byte_length } = artifact;
    if (offset > byte_length) throw new Refusal("invalid_input", `offset: ${offset} is past the end, ${byte_length}`);

    const { bytes, readCalls } = await this.verifier.read(artifact, offset, length).catch(async (error) => {
      throw await this.access.explain(error, caller, artifact);
    });
    // A pass can take seconds, in which the grant, the policy or the lease may have ended.
    admitRead(caller, input, await this.access.lookUpAgain(lookup));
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

  async close_read(caller: Caller, input: Input<"close_read">, run: Run): Promise<Result<"close_read">> {
    const { lease_id } = input;
    const { lease } = await this.ledger.startWith(run, (events) =>
      this.records.changeLease({ caller, lease_id }, events, (facts) => decideClose(caller, input, facts)),
    );
    run.artifact_id = lease.artifact_id;
    return { ...input, state: "closed", artifact_deleted: false };
  }
}
