import { existsSync } from "node:fs";
import type { Variables } from "../launch.ts";

const ZONE = "Asia/Kolkata";

/** Five and a half hours ahead of UTC. Node and Go know only the name, and without its file the C library only the rule. */
export const OTHER_ZONE: Variables = { TZ: existsSync(`/usr/share/zoneinfo/${ZONE}`) ? ZONE : "IST-5:30" };

/**
 * Turkish has a decimal comma, and an i whose upper case is not I. Node brings its own locales. The C library falls back
 * on its default where this one is not installed, and a few programs then refuse to start.
 */
export const OTHER_LOCALE: Variables = {
  ...Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (name.startsWith("LC_") ? [[name, undefined]] : [])),
  ),
  LANG: "tr_TR.UTF-8",
  // The target's log is for its authors to read.
  LANGUAGE: "en",
};

export const showRegion = ({ TZ, LANG }: Variables): string =>
  [TZ && `TZ=${TZ}`, LANG && `LANG=${LANG}`].filter(Boolean).join(" and ");
