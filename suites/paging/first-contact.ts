import { UsageError } from "../../reports/usage-error.ts";
import { showContent } from "../../spec/judges/paging/fault.ts";
import type { Reading } from "../../spec/judges/paging/reading.ts";
import type { Connection } from "./connection.ts";
import type { PathForm, Wanted } from "./files.ts";
import { PROBED, probeWay } from "./probe-way.ts";
import { type Argument, argumentsOf } from "./schema.ts";
import type { PagesConfig } from "./settings.ts";
import { argumentNamed, shapesOf } from "./shapes.ts";
import { allowedCount, describeWay, namesOf, type Shape, type Way } from "./way.ts";

const FORM_WORDS: Record<PathForm, string> = {
  absolute: "its absolute path",
  relative: "its path from the root",
  rooted: "its path from the root, after a slash",
  file: "a file: URI",
  http: "an http: URL on loopback",
};
const WINDOW_FLAGS = "--window, with --start-arg, --count-arg, --end-arg or --cursor-arg";

/** What first contact concluded. */
export interface Conclusions {
  ways: Way[];
  inferred: string[];
}

function pathArgument(all: Argument[], { pathArg, arg = {} }: PagesConfig): Argument {
  if (pathArg) return argumentNamed(all, pathArg, "--path-arg");
  const free = all.filter(({ name, isNumber }) => !isNumber && !Object.hasOwn(arg, name));
  const [named, unknown] = [free.filter(({ role }) => role === "path"), free.filter(({ role }) => role === undefined)];
  const needed = (some: Argument[]): Argument[] => some.filter(({ required }) => required);
  const [path, rival] =
    [needed(named), named.filter(({ isList }) => !isList), named, needed(unknown), unknown].find(
      (it) => it.length > 0,
    ) ?? [];
  if (path && !rival) return path;
  throw new UsageError(
    `Cannot tell which of ${all.map(({ name }) => name).join(", ")} names the file. Give --path-arg.`,
  );
}

/** A choice among several is left to the user, since one of them might write. */
const onlyValueOf = ({ schema }: Argument): unknown =>
  Array.isArray(schema.enum) && schema.enum.length === 1 ? schema.enum[0] : schema.const;

/** A path that is not a URL is never given to a tool for the web, which could take it for a host. */
function formsFor({ name, description }: Argument): PathForm[] {
  if (!/ur[il]/i.test(name)) return ["absolute", "relative", "file", "rooted"];
  if (/\bpath\b/.test(description)) return ["absolute", "file", "http"];
  return /url/i.test(name) ? ["http", "file"] : ["file", "http", "absolute"];
}

async function firstRead(connection: Connection, shape: Shape, wanted: Wanted): Promise<Reading> {
  const start = shape.start && (shape.start.base ?? 1);
  const values = { start, extent: allowedCount(shape, 90) };
  return (await connection.call(shape, connection.provide(wanted), values)).reading();
}

/** Settles how to name a file, and gives a shape in which the reader then returns content. */
async function findForm(connection: Connection, shapes: Shape[], forms: PathForm[]): Promise<Shape> {
  const answers: string[] = [];
  for (const form of forms) {
    connection.form = form;
    for (const shape of shapes) {
      const reading = await firstRead(connection, shape, { recipe: PROBED.large });
      const smaller = reading.excerpt ? reading : await firstRead(connection, shape, { recipe: PROBED.plain });
      if (smaller.excerpt) return shape;
      if (shape === shapes[0]) answers.push(`\n  By ${FORM_WORDS[form]}, it gave ${showContent(smaller)}`);
    }
  }
  throw new UsageError(
    `The reader returned nothing of a file in ${connection.files.folder.path}.${answers.join("")}\n` +
      "Give it that folder with {root} or --root, or give --path-arg, --path-form, --extension or --arg.",
  );
}

export async function firstContact(connection: Connection, settings: PagesConfig): Promise<Conclusions> {
  const { tool, isDriver, nameOf } = connection.reader;
  const all = argumentsOf(tool);
  const path = pathArgument(all, settings);
  const shapes = shapesOf(
    all.filter((it) => it !== path),
    settings,
  );
  if (shapes.length === 0)
    throw new UsageError(`No argument of ${tool.name} looks like a window. Give ${WINDOW_FLAGS}.`);
  const used = [
    path.name,
    ...shapes.flatMap((it) => [it.start?.name, it.extent?.name, it.cursor?.name, ...Object.keys(it.fixed ?? {})]),
  ];
  const needed = all.filter(({ name, required }) => required && !used.includes(name));
  const fixed = { ...Object.fromEntries(needed.map((it) => [it.name, onlyValueOf(it)])), ...settings.arg };
  const unset = needed.find(({ name }) => fixed[name] === undefined);
  if (unset) throw new UsageError(`${tool.name} also needs ${unset.name}. Give --arg ${unset.name}=VALUE.`);
  Object.assign(connection, { arguments: all, path, fixed });

  const working = await findForm(
    connection,
    shapes,
    settings.pathForm ? [settings.pathForm] : nameOf ? ["absolute"] : formsFor(path),
  );
  const later = await firstRead(connection, working, { recipe: { ...PROBED.plain, copy: 1 } });
  const earlier = await firstRead(connection, working, { recipe: PROBED.plain });
  connection.isFrozen = !later.excerpt && !later.foreignMark && earlier.excerpt !== undefined;

  const probed: [Shape, Way | undefined][] = [];
  for (const shape of shapes) probed.push([shape, await probeWay(connection, shape, settings)]);
  const ways = probed.flatMap(([, way]) => way ?? []);
  const unclear = probed.flatMap(([shape, way]) => (way ? [] : shape));
  // A driver takes every argument whether it uses it or not, and a reader need never hand on a cursor.
  const blocking = ways.length === 0 ? unclear[0] : unclear.find(({ cursor }) => !cursor && !isDriver);
  if (blocking)
    throw new UsageError(
      blocking.cursor
        ? `No answer handed on a value for ${blocking.cursor.name}. Give ${WINDOW_FLAGS}.`
        : `Probes do not tell what ${namesOf(blocking)} count. Give ${WINDOW_FLAGS}, and --unit, --base and, for an end, --end.`,
    );
  return {
    ways,
    inferred: [
      `${path.name}: the file, by ${nameOf ? "the driver's name for it" : FORM_WORDS[connection.form]}`,
      ...ways.map(describeWay),
      ...unclear.map(
        (it) =>
          `${(it.cursor ?? it.start)?.name}: not tested, since ${it.cursor ? "no answer handed one on" : "it moves no window"}`,
      ),
      ...(connection.isFrozen ? ["It sees only the files that were there at its start."] : []),
    ],
  };
}
