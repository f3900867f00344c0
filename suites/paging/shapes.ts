import { UsageError } from "../../reports/usage-error.ts";
import { type Argument, type ArgumentRole, unitNamed } from "./schema.ts";
import type { PagesConfig } from "./settings.ts";
import type { Shape } from "./way.ts";

export function argumentNamed(all: Argument[], name: string, flag: string): Argument {
  const found = all.find((it) => it.name === name);
  if (found) return found;
  throw new UsageError(`${flag} ${name}: the tool's arguments are ${all.map((it) => it.name).join(", ") || "none"}.`);
}

/** The arguments with the roles that flags give them. Where flags name any, no other number has a role. */
function withFlags(all: Argument[], settings: PagesConfig): Argument[] {
  const { window, startArg, countArg, endArg, cursorArg } = settings;
  const flagged: [string | undefined, string, ArgumentRole][] = [
    [startArg, "--start-arg", window === "page" ? "page" : "start"],
    [countArg, "--count-arg", "count"],
    [endArg, "--end-arg", "end"],
    [cursorArg, "--cursor-arg", "cursor"],
  ];
  const roles = new Map(
    flagged.flatMap(([name, flag, role]) => (name ? [[argumentNamed(all, name, flag), role] as const] : [])),
  );
  const taken = new Set(roles.values());
  if (countArg && !endArg) taken.add("end");
  if (endArg && !countArg) taken.add("count");
  return all.map((it) => {
    const role =
      it.isList && roles.has(it) ? "range" : (roles.get(it) ?? (it.role && taken.has(it.role) ? "other" : it.role));
    if (roles.has(it) || !window) return { ...it, role };
    // A window that is asked for takes the nearest arguments, as those of a driver.
    const lacks = (wanted: ArgumentRole): boolean => !all.some((other) => other.role === wanted);
    if (window === "page" && role === "start" && lacks("page")) return { ...it, role: "page" };
    if (window === "start-end" && role === "count" && lacks("end")) return { ...it, role: "end" };
    return { ...it, role: window === "start-count" && role === "end" && lacks("count") ? "count" : role };
  });
}

/** The kinds of window that a tool's schema suggests, for probes to bear out. */
export function shapesOf(given: Argument[], settings: PagesConfig): Shape[] {
  const all = withFlags(given, settings).filter(({ name }) => !Object.hasOwn(settings.arg ?? {}, name));
  const having = (role: ArgumentRole): Argument[] => all.filter((it) => it.role === role);
  const unknown = all.filter(({ role, isNumber }) => isNumber && role === undefined);
  const partner = (of: Argument | undefined, role: ArgumentRole): Argument | undefined =>
    having(role).find(({ unit }) => unit === of?.unit) ?? having(role).find(({ unit }) => !unit || !of?.unit);

  const shapes: Shape[] = having("start").flatMap((start): Shape[] => {
    const [count, end] = [partner(start, "count"), partner(start, "end")];
    const pairs: Shape[] = [
      ...(count ? [{ kinds: ["start-count" as const], start, extent: count }] : []),
      ...(end ? [{ kinds: ["start-end" as const], start, extent: end }] : []),
    ];
    const extent = unknown.length === 1 ? unknown[0] : undefined;
    return pairs.length > 0
      ? pairs
      : [{ kinds: extent ? ["start-count", "start-end"] : ["start-count"], start, extent }];
  });
  for (const start of having("range")) shapes.push({ kinds: ["start-end"], start, extent: start });
  for (const start of having("page")) shapes.push({ kinds: ["page"], start, extent: partner(undefined, "count") });
  for (const cursor of having("cursor"))
    shapes.push({ kinds: ["cursor"], cursor, extent: partner(undefined, "count") });
  for (const kind of ["head", "tail"] as const)
    for (const extent of having(kind)) shapes.push({ kinds: [kind], extent });

  const [extent = unknown[1], start = unknown[0]] = [...having("count"), ...having("end")].slice(0, 1);
  const { window } = settings;
  if (window === "head" || window === "tail") {
    const own = shapes.filter(({ kinds }) => kinds.includes(window) && !settings.countArg);
    return own.length > 0 || !(extent ?? start) ? own : [{ kinds: [window], extent: extent ?? start }];
  }
  if (shapes.length === 0 && start) {
    const kinds: Shape["kinds"] = extent ? ["start-count", "start-end", "page"] : ["start-count", "head", "tail"];
    shapes.push({ kinds, start, extent });
  } else if (shapes.length === 0 && extent) shapes.push({ kinds: ["head", "tail"], extent });

  const chosen = shapes
    .map((it) => ({ ...it, kinds: it.kinds.filter((kind) => !window || kind === window) }))
    .filter(({ kinds }) => kinds.length > 0);
  const choices = (it: Argument): unknown[] => (Array.isArray(it.schema.enum) ? it.schema.enum : []);
  const selector = all.find((it) => choices(it).length > 1 && choices(it).every((value) => unitNamed(`${value}`)));
  if (!selector) return chosen;
  return chosen.flatMap((shape) =>
    choices(selector)
      .filter((value) =>
        [undefined, unitNamed(`${value}`)].includes(
          shape.start?.name.match(/line|byte|char/i) ? shape.start.unit : undefined,
        ),
      )
      .map((value) => ({ ...shape, fixed: { [selector.name]: value } })),
  );
}
