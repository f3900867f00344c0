const SLICES = "wire.base64 read.bytes read.length read.result read.range-hash read.end-flag";
const DAMAGE = "integrity.inside-range integrity.outside-range";
const EVENTS = "ledger.event-fields ledger.cursors page.shape page.limit page.items";
const PARTS = "http.whole http.content-range http.message http.range-bytes";
const CONDITIONS = "http.if-match http.if-unmodified-since http.if-none-match http.if-modified-since";
const WINDOWS = "paging.right-file paging.characters paging.unaltered paging.position";

/** For each requirement, or each of a topic, those that it cannot be kept without. */
const TABLE: Record<string, string> = {
  "wire.status": "wire.envelope",
  "read.bytes": "wire.base64 read.length",
  "read.range-hash": "wire.base64 read.length",
  "read.end-flag": "read.length",
  "read.at-end": SLICES,
  "read.any-order": SLICES,
  "read.sizes": SLICES,
  "integrity.every-read": DAMAGE,
  "integrity.fresh-pass": `${DAMAGE} integrity.every-read`,
  "integrity.right-bytes": `read.bytes ${DAMAGE} integrity.every-read`,
  "integrity.contained": SLICES,
  "integrity.metadata": SLICES,
  "lease.never-extended": "lease.expires",
  "durable.artifacts": SLICES,
  "durable.leases": SLICES,
  "crash.state": "durable.artifacts durable.leases durable.revocations",
  "durable.events": `ledger.every-call ledger.life-cycle ${EVENTS} stream.replay`,
  "crash.events": "durable.events",
  "replicas.one-target": "stream.live stream.replay ledger.every-call",
  "peek.result": SLICES,
  "ledger.ended-first": "ledger.every-call ledger.life-cycle",
  "ledger.hang-up": "ledger.life-cycle",
  "page.run": "page.items",
  "stream.replay": `${EVENTS} stream.frames stream.scope`,
  "stream.live": "stream.replay",
  "stream.handover": "stream.replay stream.live",
  "stream.run": "stream.replay stream.live",
  "stream.slow-reader": "stream.replay stream.live",
  "transfer.bytes": "transfer.offered",
  "transfer.range": "transfer.bytes",
  "transfer.conditions": "transfer.bytes transfer.range",
  "transfer.admission": "transfer.bytes",
  "transfer.recheck": "transfer.admission transfer.verified",
  "transfer.right-bytes": "transfer.bytes transfer.range transfer.verified",
  "transfer.revoked": "transfer.admission",
  "transfer.stalled": "transfer.bytes",
  "transfer.outcome": "transfer.run transfer.revoked transfer.right-bytes",
  "transfer.ended-first": "transfer.run transfer.outcome",
  "retention.recheck": "retention.deleted",
  "retention.erased": "retention.deleted retention.time-up",
  "retention.live-lease": "retention.kept",
  "retention.spared": "retention.others",
  "retention.durable": "retention.deleted retention.time-up retention.kept retention.live-lease",

  "http.message": "http.content-range",
  "http.whole": "http.message",
  "http.independent": PARTS,
  "http.range-bytes": "http.whole http.content-range http.message",
  "http.range-asked": "http.content-range",
  "http.satisfiable": "http.content-range",
  "http.unsatisfiable": "http.range-asked http.content-range http.satisfiable",
  "http.invalid-range": "http.responsive",
  "http.large-numbers": `http.range-asked ${PARTS}`,
  "http.multipart": PARTS,
  "http.part-order": "http.multipart",
  "http.part-type": "http.multipart",
  "http.revalidates": "http.if-modified-since",
  "http.precedence": `${CONDITIONS} http.if-range`,
  "http.ignored-dates": "http.precedence",
  "http.strong-validator": "http.validator-form http.if-range",
  "http.same-second": "http.strong-validator",
  "http.one-version": `http.independent http.strong-validator ${PARTS}`,
  "http.coded-range": `http.independent ${PARTS}`,
  "http.digest": `${PARTS} http.one-version http.independent`,

  "paging.unaltered": "paging.characters paging.position",
  "paging.position": "paging.right-file paging.characters",
  "paging.labels": `${WINDOWS} paging.says-cut`,
  "paging.says-cut": WINDOWS,
  "paging.whole": `${WINDOWS} paging.says-cut paging.ends`,
  "paging.ends": "paging.position paging.past-end paging.whole",
  "paging.past-end": "paging.position",
  "paging.odd-position": "paging.past-end paging.position",
  "paging.concurrent": WINDOWS,
  "paging.missing-file": "paging.right-file",
  "paging.reachable": "paging.says-cut paging.whole paging.ends",
  "paging.totals": "paging.characters paging.unaltered",
};

export const BUILDS_ON: Record<string, string[] | undefined> = Object.fromEntries(
  Object.entries(TABLE).map(([id, others]) => [id, others.split(" ")]),
);

/** These only repeat a read's refusals for another call, so any failure that breaks the same plain rule explains them. */
export const REFUSED_LIKE_A_READ = ["peek.admission", "transfer.admission", "transfer.verified", "transfer.recheck"];
