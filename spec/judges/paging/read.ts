import type { RequirementId } from "../../requirements.ts";
import type { Finding } from "../finding.ts";
import { judgeEdges, judgeOmission, type Terms } from "./edges.ts";
import { fault, showContent } from "./fault.ts";
import { judgeGaps, type Omission, quoted } from "./gaps.ts";
import { MARK, toBytes } from "./marks.ts";
import { type Accounts, judgeNumbers } from "./numbers.ts";
import type { Reading } from "./reading.ts";
import { blamesSize, hasWordsBeyond, statesCut, statesMore } from "./remarks.ts";
import { showSpan, type Window } from "./window.ts";

const REPLACEMENT = toBytes("\ufffd");

export interface Judgement {
  /** The most basic way in which the content is wrong, or else a false label. */
  fault?: Finding;
  falseTotal?: Finding;
  /** The reader lawfully gave none of the content that the window holds. */
  declined?: boolean;
  /** What it lawfully left out between the ends of its content. */
  omissions: Omission[];
  shown: Accounts["shown"];
}

/** The file holds no NUL and no U+FFFD, so either is the reader's doing. */
function strayCharacter({ unpacked, file, excerpt, refused }: Reading): Finding | undefined {
  const texts = [
    ...unpacked.bodies.filter(({ binary }) => !binary).map(({ bytes }) => bytes),
    ...unpacked.prose.map(toBytes),
  ];
  const broken = refused ? undefined : texts.find((bytes) => bytes.includes(REPLACEMENT));
  if (broken !== undefined) {
    const at = broken.indexOf(REPLACEMENT);
    const around = broken.slice(Math.max(0, at - 24), at + 24).replace(/^[\x80-\xbf]+|[\xc0-\xff][\x80-\xbf]*$/g, "");
    const actual = `U+FFFD or half of a UTF-16 pair, in ${quoted(around.includes(REPLACEMENT) ? around : around + REPLACEMENT)}`;
    return fault("paging.characters", "split", "a character is split", "whole characters", actual);
  }
  const isPadded =
    unpacked.bodies.some(({ bytes }) => bytes.includes("\0")) || unpacked.scraps.some((it) => /^\0{12,}$/.test(it));
  if (!isPadded) return undefined;
  const requirement = !excerpt || excerpt.reach.to === file.size ? "paging.past-end" : "paging.unaltered";
  return fault(requirement, "padding", "the content is padded", "only the file's bytes", "NUL bytes");
}

/** Judges an answer that holds no mark, where the window is not empty. */
function judgeNothing(reading: Reading, window: Window, terms: Terms): Pick<Judgement, "fault" | "declined"> {
  const { file, addressing, remarks, refused, unpacked } = reading;
  const wanted = file.bytes.slice(window.from, Math.min(window.to, window.from + 4096));
  const splits = file.splitsCharacter(window.from) || file.splitsCharacter(window.to);
  if (!refused && !MARK.test(wanted)) {
    const rows = wanted.split(/\s+/);
    if (unpacked.scraps.some((scrap) => rows.every((row) => scrap.includes(row)))) return {};
  }
  const speaks = refused || hasWordsBeyond(remarks, terms.style.words);
  const isBinary = /binary/i.test(remarks.prose) && file.bytes.includes("\f");
  if (splits || (speaks && (window.overruns || isBinary || blamesSize(remarks) || statesCut(remarks))))
    return { declined: true };
  const wrong = (requirement: RequirementId, kind: string, message: string): Pick<Judgement, "fault"> => ({
    fault: fault(requirement, kind, message, showSpan(file, addressing.unit, window), showContent(reading)),
  });
  if (refused || (speaks && /error|invalid|cannot|fail/i.test([...remarks.words].join())))
    return wrong("paging.answers", "refused", "a lawful call is refused");
  // A page may end before its first mark if it says that there is more. A walk shows whether the rest ever comes.
  const mayBeShort = addressing.kind === "cursor" || /^\s*\n/.test(wanted);
  if (mayBeShort && (statesMore(remarks) || hasWordsBeyond(remarks, terms.style.wordsAtEnd))) return {};
  return wrong("paging.position", "start", "the content does not begin where the window does");
}

/** Judges one answer. Without a window, the reader chose what to return, and only its truth is judged. */
export function judgeRead(reading: Reading, window: Window | undefined, terms: Terms): Judgement {
  const { file, excerpt, excerpts, foreignMark, refused } = reading;
  const gaps = excerpts.map((it) => judgeGaps(file, it, terms.style));
  const omissions = gaps[0]?.omissions ?? [];
  const endsInLine =
    excerpt && reading.addressing.unit === "lines" && excerpt.reach.to < file.endOfLineAt(excerpt.to - 1);
  const accounts = judgeNumbers(reading, terms.style, omissions.length > 0 || endsInLine === true);
  const judged = { omissions, shown: accounts.shown };
  const basic = foreignMark
    ? fault(
        "paging.right-file",
        "other file",
        "it reads another file",
        "the named file",
        showContent({ ...reading, excerpt: undefined }),
      )
    : (strayCharacter(reading) ?? gaps.find(({ altered }) => altered)?.altered);
  if (basic) return { ...judged, fault: basic };
  if (!excerpt) {
    const nothing = window && window.to > window.from ? judgeNothing(reading, window, terms) : {};
    return { ...judged, ...nothing, falseTotal: refused || nothing.fault ? undefined : accounts.falseTotal };
  }
  const edges = window ? excerpts.map((it) => judgeEdges(reading, it, window, terms, accounts)) : [];
  // A further copy may be a preview, and so be short.
  const content =
    edges.find((found, index) => found && (index === 0 || found.requirement === "paging.position")) ??
    omissions.map((it) => judgeOmission(reading, it, terms)).find(Boolean);
  return content
    ? { ...judged, fault: content }
    : { ...judged, fault: accounts.falseLabel, falseTotal: accounts.falseTotal };
}
