import type { Handle } from "../../spec/schemas/calls.ts";
import type { LedgerEvent, PageQuery } from "../../spec/schemas/ledger.ts";
import type { Kept, Quota, RetentionRecords } from "./retention/records.ts";

// What the core asks of storage. A write has reached the disk when its promise resolves, and no method decides a rule.

export type Artifact = Handle & { media_type: string };
export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
/** From this size on, a chunk is worth the hand-over to another thread. */
export const LARGE_CHUNK_BYTES = 256 * 1024;

/** Who is calling. It says nothing of whether the grant still stands. */
export interface Caller {
  workspace: string;
  principal: string;
  /** For a token of our own. */
  token_hash?: string;
  /** For a caller whom a host has named: the host's id for it, and the way to ask the host again. */
  host?: { name?: string; stillAllows(): Promise<boolean> };
}

export interface Lease {
  owner: string;
  artifact_id: string;
  revision: number;
  ttl_seconds: number;
  ends_at_ms: number;
  closed: boolean;
}

export interface Lookup {
  caller: Caller;
  lease_id?: string;
  artifact_id?: string;
}

/** All that a decision rests on, as it stood at one moment, in the caller's workspace. */
export interface Facts {
  withdrawn: boolean;
  revision: number;
  lease?: Lease;
  /** The one that was asked for, or else the lease's. */
  artifact?: Artifact;
  /** That artifact's time, if it has one. */
  expires_at_ms?: number | null;
}

export interface LeaseChange {
  action: "insert" | "close" | "keep";
  lease: Lease;
}

/** What a run touched. */
export interface Subject {
  artifact_id?: string;
  lease_id?: string;
  offset?: number;
  length?: number;
}

type WithoutCursor<Event> = Event extends unknown ? Omit<Event, "cursor"> : never;
export type NewEvent = WithoutCursor<LedgerEvent> & Subject;

/** What processes that have died left unfinished. */
export interface Abandoned {
  /** The `started` of each run, the latest first. */
  runs: { workspace: string; started: NewEvent }[];
  uploads: string[];
}

/** A write failed in such a way that it may have taken effect. */
export class InDoubt extends Error {}

export interface EventQuery extends PageQuery {
  /** Only the events that name this artifact. */
  artifact_id?: string;
}

export interface Records {
  readonly retention: RetentionRecords;

  /** A token that is there already stays as it is. */
  addToken(workspace: string, principal: string, tokenHash: string): Promise<void>;
  findToken(tokenHash: string): Promise<Caller | undefined>;
  /** Resolves to whether the principal ever had a token. */
  withdraw(workspace: string, principal: string): Promise<boolean>;
  changePolicy(workspace: string): Promise<void>;

  /** Notes that this process is writing an artifact's bytes, so that they can be removed if it dies. */
  beginUpload(artifactId: string): Promise<void>;
  endUpload(artifactId: string): Promise<void>;
  /** Looks up the quota, has `admit` decide, and stores the record, as one step. If `admit` throws, nothing is stored. */
  addArtifact(workspace: string, artifact: Kept, admit: (quota?: Quota) => void): Promise<void>;
  hasArtifact(artifactId: string): Promise<boolean>;

  lookUp(lookup: Lookup): Promise<Facts>;
  /** Looks up, decides, and stores the change with the events, as one step. If `decide` throws, nothing is stored. */
  changeLease<Change extends LeaseChange>(
    lookup: Lookup & { lease_id: string },
    events: NewEvent[],
    decide: (facts: Facts) => Change,
  ): Promise<Change>;

  /** Stores all of the events or none. No cursor may become readable before a lower one. */
  append(workspace: string, events: NewEvent[]): Promise<void>;
  /** Appends each of these last events, unless its run has ended or never began. */
  finish(workspace: string, events: NewEvent[]): Promise<void>;
  events(workspace: string, query: EventQuery, runId?: string): Promise<LedgerEvent[]>;
  /** Calls `wake` whenever any process may have added an event or withdrawn a grant. Returns the way to stop. */
  watch(workspace: string, wake: () => void): () => void;

  abandoned(): Promise<Abandoned>;
  /** A store that can tell when another process dies calls `recover` then. */
  onDeath?(recover: () => Promise<void>): void;
  close(): Promise<void>;
}

/** Takes a source's next block, which is lent until it returns or first waits. It gives false once it needs no more. */
export type TakeBlock = (block: Buffer) => boolean | Promise<boolean>;

export interface Span {
  offset: number;
  length: number;
}

/** Stored bytes in order, unchecked, at the pace of whoever asks. */
export interface Reading {
  /** Resolves to the number of bytes, which is less than the buffer's length only at the source's end. */
  fill(buffer: Buffer): Promise<number>;
  close(): void;
}

export interface Blobs {
  write(artifactId: string, chunks: AsyncIterable<Uint8Array>): Promise<void>;
  /**
   * Hands over what is stored now, in blocks of at most 65,536 bytes, and resolves to the number of read calls.
   * It refuses with `source_unavailable` only if it knows that the bytes are gone.
   */
  scan(artifact: Artifact, take: TakeBlock): Promise<number>;
  /** Touches nothing before the first `fill`, which refuses as a scan does. */
  read(artifact: Artifact, span: Span): Reading;
  /** Succeeds if nothing is there. */
  remove(artifactId: string): Promise<void>;
  close?(): void;
}

export interface Storage {
  records: Records;
  blobs: Blobs;
}
