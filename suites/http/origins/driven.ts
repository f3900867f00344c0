import { randomBytes } from "node:crypto";
import { validateHeaderName, validateHeaderValue } from "node:http";
import { z } from "zod";
import { contentsOf, recipeOf, type ServedFile } from "../../../fixtures/generators/served-files.ts";
import { issuesOf, messageOf } from "../../../reports/usage-error.ts";
import { within } from "../../targets/deadline.ts";
import { DriverFault } from "../../targets/driver.ts";
import type { Address } from "../connection.ts";
import type { Origin } from "./origin.ts";
import { Secrets } from "./secrets.ts";

const CALL_MS = 60_000;

/** Where a stored file can be read, with `GET`. Neither part reaches a report. */
export interface StoredFile {
  url: string | URL;
  headers?: Record<string, string>;
}

/** Attaches a server that is no folder, such as an object store. */
export interface FileDriver {
  /** What the reports call the server. */
  name?: string;
  /** Stores a file, or replaces the one of that name. Each run has names of its own. */
  put(name: string, bytes: Uint8Array): StoredFile | Promise<StoredFile>;
  /** Called at the end, for each name that was put. */
  remove?(name: string): unknown;
  close?(): unknown;
}

export type FileDriverSource = FileDriver | (() => FileDriver | Promise<FileDriver>);

const Stored = z.object({
  url: z.coerce.string().pipe(z.url({ protocol: /^https?$/ })),
  headers: z.record(z.string(), z.string()).default({}),
});

export async function drivenOrigin(source: FileDriverSource, timeScale: number): Promise<Origin> {
  const secrets = new Secrets();
  async function guarded<Value>(what: string, call: () => Value | Promise<Value>): Promise<Value> {
    try {
      return await within(CALL_MS * Math.max(timeScale, 1), call());
    } catch (error) {
      throw new DriverFault(`The driver's ${what} failed: ${secrets.hide(messageOf(error))}`);
    }
  }
  const driver = await guarded("start", () => (typeof source === "function" ? source() : source));
  if (typeof driver?.put !== "function") throw new DriverFault("The driver has no put(name, bytes).");

  // The store may hold the user's own files, and those of another run.
  const prefix = `rangecheck-${randomBytes(6).toString("hex")}-`;
  const addresses = new Map<string, Promise<Address>>();
  function put(file: ServedFile): Promise<Address> {
    const address = guarded(`put of ${file.name}`, async () => {
      const { data, error } = Stored.safeParse(
        await driver.put(prefix + file.name, contentsOf(file).subarray(0, file.size)),
      );
      if (error) throw new Error(`it must give { url, headers }: ${issuesOf(error)}`);
      for (const [name, value] of Object.entries(data.headers)) {
        validateHeaderName(name);
        validateHeaderValue(name, value);
      }
      return secrets.address(new URL(data.url), data.headers);
    });
    addresses.set(file.name, address);
    return address;
  }
  const store = ': Store "$file" as the driver does, set url to its URL, and add any headers to curl.';
  return {
    name: driver.name ?? "a driver's server",
    secrets,
    hasSparse: false,
    addressOf: (file) => addresses.get(file.name) ?? put(file),
    replace: async (file) => void (await put(file)),
    stage: (file) => ({
      before: [`file="$(mktemp -d)/${file.name}"`, ...recipeOf(file, '"$file"'), store],
      url: '"$url"',
      afterChange: [store],
    }),
    async close() {
      await Promise.allSettled(addresses.values());
      try {
        for (const name of addresses.keys()) await guarded("remove", () => driver.remove?.(prefix + name));
      } finally {
        await guarded("close", () => driver.close?.());
      }
    },
  };
}
