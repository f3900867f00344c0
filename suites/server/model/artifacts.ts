import { LEAST_MAX_ARTIFACT_BYTES } from "../../../spec/limits.ts";
import type { ErrorCode } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { Call, OperationOf, Span } from "../history/operations.ts";
import type { HistoryIndex } from "./history-index.ts";
import { DAMAGED, may, must, type Reason, surelyBefore } from "./reasons.ts";

export type Retained = OperationOf<"retain">;
type Damage = OperationOf<"damage">;

/** The artifact that a call names, in its caller's workspace. Equal contents may have one id in every workspace. */
export function artifactOf(index: HistoryIndex, { caller, input, endedAt }: Call): Retained | undefined {
  const named = index.retainsOf(input.artifact_id);
  const isOwn = (it: Retained): boolean => it.workspace === caller?.workspace && it.sentAt < endedAt;
  const cutOff = (): Retained[] =>
    index
      .storageOf(named[0]?.artifact_sha256)
      .filter((it): it is Retained => it.kind === "retain" && it.unsure === true);
  return named.find(isOwn) ?? cutOff().find(isOwn);
}

export const arrivalReasons = (call: Call, artifact: Retained): Reason[] =>
  may(!surelyBefore(artifact, call.sentAt), "being retained", "scope_denied");

export function pinReasons({ input }: Call, artifact: Retained, breaks: RequirementId): Reason[] {
  const { artifact_sha256, byte_length = artifact.byte_length } = input;
  const wrong = artifact_sha256 !== artifact.artifact_sha256 || byte_length !== artifact.byte_length;
  return [
    ...must(wrong, "a wrong pin", breaks, "state_mismatch"),
    // A length above the server's limit may count as out of bounds.
    ...may(wrong && Number(byte_length) > LEAST_MAX_ARTIFACT_BYTES, "a wrong pin", "invalid_input"),
  ];
}

export const offsetReasons = ({ input }: Call, artifact: Retained): Reason[] => [
  ...must(Number(input.offset) > artifact.byte_length, "past the end", "read.past-end", "invalid_input"),
  ...may(Number(input.offset) > Number(input.byte_length), "past the end", "invalid_input"),
];

const isWithin = ({ sentAt, endedAt }: Span, pass: Call["pass"]): boolean =>
  sentAt >= (pass?.begunBy ?? Infinity) && endedAt <= (pass?.outlasted ?? 0);

function ruleOf({ how, at = -1 }: Damage, { input }: Call): RequirementId {
  if (how !== "changed")
    return (
      { resized: "integrity.length", missing: "integrity.missing", replaced: "integrity.special-files" } as const
    )[how];
  const [offset, length] = [Number(input.offset), Number(input.length)];
  return at >= offset && at < offset + length ? "integrity.inside-range" : "integrity.outside-range";
}

/** The reasons that lie in the stored bytes. Only a call that makes a pass has to notice them. */
export function damageReasons(index: HistoryIndex, call: Call, artifact: Retained): Reason[] {
  const faulty = index
    .all("storage fault")
    .some(({ sentAt, endedAt }) => sentAt < call.endedAt && endedAt > artifact.sentAt);
  const storage = index.storageOf(artifact.artifact_sha256).filter(({ sentAt }) => sentAt < call.endedAt);
  const changes = storage.filter(({ kind }) => kind !== "retain");
  if (changes.length === 0) return may(faulty, "a storage fault", ...DAMAGED);
  // A repair may have mended it, and so may an upload of equal contents.
  const damage = changes.find(
    (it): it is Damage =>
      it.kind === "damage" &&
      it.artifact_id === artifact.artifact_id &&
      // One id may stand for a copy in each workspace.
      index.retainsOf(it.artifact_id).every(({ workspace }) => workspace === artifact.workspace) &&
      surelyBefore(it, call.sentAt) &&
      storage.every((other) => other.kind === "damage" || other.endedAt < it.sentAt),
  );
  if (!damage || call.tool === "open_read" || call.bodiless) {
    const overlaps = changes.some(({ kind, endedAt }) => kind === "damage" && endedAt > call.sentAt);
    const inThePass = changes.some((it) => it.kind === "damage" && isWithin(it, call.pass));
    const also: RequirementId[] = inThePass ? ["integrity.right-bytes"] : [];
    return [{ name: overlaps ? "damaged meanwhile" : "once damaged", codes: DAMAGED, also }];
  }

  const others = index.callsPinning(artifact.artifact_sha256).filter((it) => it !== call && it.sentAt < call.endedAt);
  const passes = others.filter(({ tool }) => tool === "read_range" || tool === "peek" || tool === "transfer");
  // A server may put a damaged file away, so only the first call to meet it knows its code.
  const isFirst =
    changes.length === 1 &&
    !faulty &&
    others.every(({ endedAt }) => endedAt < damage.sentAt) &&
    index.disruptions.every(({ endedAt }) => endedAt < damage.sentAt);
  const exact: ErrorCode[] =
    damage.how === "replaced" ? DAMAGED : [damage.how === "missing" ? "source_unavailable" : "integrity_failed"];
  const also: RequirementId[] = [];
  if (passes.some(({ pass }) => isWithin(damage, pass) && call.sentAt < (pass?.outlasted ?? 0)))
    also.push("integrity.fresh-pass");
  if (passes.some(({ outcome, sentAt }) => outcome === "ok" && sentAt < damage.sentAt))
    also.push("integrity.every-read");
  return [
    {
      name: `bytes ${damage.how}`,
      codes: isFirst ? exact : DAMAGED,
      breaks: ruleOf(damage, call),
      also,
      since: damage,
    },
  ];
}
