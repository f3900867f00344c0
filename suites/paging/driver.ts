import { randomUUID } from "node:crypto";
import { messageOf } from "../../reports/usage-error.ts";
import { isObject, show } from "../../spec/judges/finding.ts";
import type { Answer } from "../../spec/judges/paging/unpack.ts";
import { TimedOut, within } from "../targets/deadline.ts";
import { DriverFault } from "../targets/driver.ts";
import { withOrigin } from "../targets/guarded-driver.ts";
import { NoAnswer, type Reader } from "./reader.ts";

export interface PagesRequest {
  path: string;
  /** The first position, or a page's number. */
  start?: number;
  /** How many units. With `window: "start-end"` it is the end. */
  count?: number;
  cursor?: string;
}

/** Text or bytes, alone or in an object with any `cursor` and whatever else the reader says, such as a total. */
export type PagesAnswer = string | Uint8Array | object;

/** A reader in this process. */
export interface PagesDriver {
  /** It refuses by throwing, or with `isError: true` in its answer. */
  read(request: PagesRequest): PagesAnswer | Promise<PagesAnswer>;
  /** The reader's own name for a generated file, such as the id under which it stores it. `read` gets that as `path`. */
  name?(path: string): string | Promise<string>;
  /** With `name`, a name of nothing. The default is a new UUID. */
  missing?: string;
  /** What the tool tells a model of itself, which may give a value a meaning. */
  description?: string;
  close?(): unknown;
}

/** It is called once the generated files are in `root`. */
export type PagesDriverFactory = (folder: { root: string }) => PagesDriver | Promise<PagesDriver>;

const PROPERTIES = {
  path: { type: "string" },
  start: { type: "number" },
  count: { type: "number" },
  cursor: { type: "string" },
};

function answerOf(given: unknown): Answer {
  if (typeof given === "string") return { refused: false, texts: [given] };
  if (typeof given !== "object" || given === null)
    throw new DriverFault(`The driver's read must give text, bytes or an object. It gave ${show(given)}.`);
  return { refused: isObject(given) && given.isError === true, texts: [], data: given };
}

export async function driverReader(
  given: PagesDriver | PagesDriverFactory,
  root: string,
  timeoutMs: number,
): Promise<Reader> {
  const setUp = <Value>(what: string, work: () => Value | Promise<Value>): Promise<Value> =>
    within(timeoutMs, Promise.resolve().then(work)).catch((error) => {
      throw new DriverFault(`The driver failed to ${what}: ${withOrigin(error)}`);
    });
  const driver = typeof given === "function" ? await setUp("start", () => given({ root })) : given;
  if (typeof driver?.read !== "function") throw new DriverFault("The driver has no function `read`.");
  const nameOf = async (path: string | undefined): Promise<string> =>
    path === undefined ? (driver.missing ?? randomUUID()) : setUp("name a file", () => driver.name?.(path) ?? path);
  return {
    tool: { name: "read", description: driver.description, inputSchema: { properties: PROPERTIES } },
    transport: "a driver",
    isDriver: true,
    call: (input) =>
      within(
        timeoutMs,
        Promise.resolve(input as unknown as PagesRequest).then((it) => driver.read(it)),
      ).then(answerOf, (error) => {
        if (error instanceof TimedOut) throw new NoAnswer("hung", `The driver gave ${error.message}.`);
        return { refused: true, texts: [messageOf(error)] };
      }),
    nameOf: driver.name && nameOf,
    close: async () => void (await setUp("close", () => driver.close?.())),
  };
}
