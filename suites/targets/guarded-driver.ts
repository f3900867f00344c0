import { inspect } from "node:util";
import { z } from "zod";
import { issuesOf } from "../../reports/usage-error.ts";
import { TOOLS } from "../../spec/protocol.ts";
import { isRequirementId } from "../../spec/requirements.ts";
import { Description, Granted, Retained } from "../../spec/schemas/control.ts";
import { Count } from "../../spec/schemas/values.ts";
import { ControlError, type Driver, DriverFault } from "./driver.ts";

const STACK_LINES = 4;
const FOREIGN_FRAME = /^\s+at .*(node_modules|node:)/;

type Method = (...args: unknown[]) => unknown;
type Role = "set-up" | "protocol";

const Method = z.custom<Method>((value) => typeof value === "function", "expected a function");
const Shape = z.object({
  describe: Method,
  grant: Method,
  retain: Method,
  call: Method,
  tools: z.array(z.enum(TOOLS)).optional(),
  uncredited: z
    .record(z.string(), z.string())
    .superRefine((reasons, context) => {
      for (const id of Object.keys(reasons)) if (!isRequirementId(id)) context.addIssue(`${id} is no requirement`);
    })
    .optional(),
  hold: z.object({ begin: Method, count: Method, end: Method }).optional(),
});

const Reply = z.custom((value) => typeof value === "object" && value !== null && "body" in value, "expected { body }");
const METHODS: Record<Exclude<keyof Driver, "tools" | "uncredited" | "hold" | "officialClient">, [Role, z.ZodType?]> = {
  describe: ["set-up", Description.partial({ capabilities: true })],
  grant: ["set-up", Granted.shape.token],
  retain: ["set-up", Retained],
  retainSlowly: ["set-up", Retained],
  deleteArtifact: ["set-up"],
  transfer: ["protocol", z.looseObject({ status: z.number(), headers: z.looseObject({}), body: z.any() })],
  withdraw: ["set-up"],
  changePolicy: ["set-up"],
  tamper: ["set-up"],
  recreate: ["set-up"],
  restart: ["protocol"],
  close: ["protocol"],
  call: ["protocol", Reply],
  post: ["protocol", Reply],
  page: ["protocol", Reply],
  stream: ["protocol"],
  mcpRevisions: ["set-up", z.array(z.string())],
  listTools: ["set-up", z.union([z.object({ tools: z.array(z.looseObject({})) }), z.object({ refusal: z.string() })])],
};

/** An error with the first lines of its stack that are in the user's own code. */
export const withOrigin = (error: unknown): string =>
  (error instanceof Error ? String(error.stack) : inspect(error))
    .split("\n")
    .filter((line) => !FOREIGN_FRAME.test(line))
    .slice(0, STACK_LINES)
    .join("\n");

/** A bug in the driver must not pass for silence of the target's, which would fail `target.responsive`. */
function classified(error: unknown, name: string, role: Role): unknown {
  const fault = new DriverFault(`The driver's ${name} threw ${withOrigin(error)}`);
  if (!(error instanceof Error) || name === "describe" || name === "close") return fault;
  // By name, since a CommonJS config gets a copy of the class of its own.
  if (error.name === "ControlError") return new ControlError(error.message, (error as ControlError).status);
  // fetch reports a lost connection as a TypeError with a cause.
  if (error.cause !== undefined) return error;
  if ([TypeError, ReferenceError, SyntaxError, RangeError].some((kind) => error instanceof kind)) return fault;
  return role === "protocol" || "code" in error ? error : fault;
}

function guarded(owner: object, name: string, role: Role, result: z.ZodType = z.unknown()): Method {
  return async (...args) => {
    let value: unknown;
    try {
      value = await Reflect.apply(Reflect.get(owner, name), owner, args);
    } catch (error) {
      throw classified(error, name, role);
    }
    const { error } = result.safeParse(value);
    if (error) throw new DriverFault(`The driver's ${name} returned ${withOrigin(value)}: ${issuesOf(error)}`);
    return value;
  };
}

/** A user's driver, held to the `Driver` type at run time, since tsx checks no types. */
export function guardedDriver(driver: Driver): Driver {
  const { error } = Shape.safeParse(driver);
  if (error) throw new DriverFault(`The config's driver returned no driver: ${issuesOf(error)}`);
  const { tools, uncredited, hold } = driver;
  const methods = Object.entries(METHODS)
    .filter(([name]) => Reflect.get(driver, name) !== undefined)
    .map(([name, [role, result]]) => [name, guarded(driver, name, role, result)]);
  return {
    ...Object.fromEntries(methods),
    tools,
    uncredited,
    hold: hold && {
      begin: guarded(hold, "begin", "set-up"),
      count: guarded(hold, "count", "set-up", Count),
      end: guarded(hold, "end", "set-up"),
    },
  };
}
