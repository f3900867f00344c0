const SLICES = "wire.base64 read.bytes read.length read.result read.range-hash read.end-flag";
const DAMAGE = "integrity.inside-range integrity.outside-range";
const EVENTS = "ledger.event-fields ledger.cursors page.shape page.limit page.items";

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
};

export const BUILDS_ON: Record<string, string[] | undefined> = Object.fromEntries(
  Object.entries(TABLE).map(([id, others]) => [id, others.split(" ")]),
);
