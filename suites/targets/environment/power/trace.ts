/** One system call in the output of `strace -f -y -xx`. */
export interface SystemCall {
  name: string;
  /** As strace prints them, between the brackets. */
  args: string;
  /** What follows the equals sign. None where the process was killed before the call returned. */
  result?: string;
}

const CALL = /^(\d+) +(?:<\.\.\. \w+ resumed>|(\w+)\()(.*)$/;
const UNFINISHED = " <unfinished ...>";
const RESULT = /\) += ([^=]*)$/;

/** The calls that did not fail, in the order in which they returned, and then those that never did. */
export function* systemCalls(trace: string): Iterable<SystemCall> {
  const underWay = new Map<string, SystemCall>();
  const cutOff: SystemCall[] = [];
  for (const line of trace.split("\n")) {
    const [, thread = "", begun, rest = ""] = CALL.exec(line) ?? [];
    const call = begun ? { name: begun, args: "" } : underWay.get(thread);
    if (!call) continue;
    underWay.delete(thread);
    if (rest.endsWith(UNFINISHED)) {
      underWay.set(thread, { ...call, args: call.args + rest.slice(0, -UNFINISHED.length) });
      continue;
    }
    const end = RESULT.exec(rest);
    const [args, result] = [call.args + rest.slice(0, end?.index), end?.[1] ?? "?"];
    if (result.startsWith("?")) cutOff.push({ ...call, args });
    else if (!result.startsWith("-")) yield { ...call, args, result };
  }
  yield* [...cutOff, ...underWay.values()];
}

export const bytesIn = (escaped: string): Buffer => Buffer.from(escaped.replaceAll("\\x", ""), "hex");

/** The strings among the arguments. All their bytes are escaped, so none holds a quote. */
export const stringsIn = (args: string): Buffer[] =>
  args.split('"').flatMap((part, index) => (index % 2 ? [bytesIn(part)] : []));

/** The descriptors among the arguments or in a result, each with the path that it has at that moment. */
export const descriptorsIn = (text: string): { number: number; path: string }[] =>
  [...text.matchAll(/(?<=^|[ (])(\w+)<([^>]*)>(\(deleted\))?/g)].map(([, number, path = "", deleted]) => ({
    number: Number(number),
    path: deleted ? "" : bytesIn(path).toString(),
  }));

/** The paths among the arguments, each after the directory that it is relative to, if the call takes one. */
export const pathsIn = (args: string): { base?: string; path: string }[] =>
  [...args.matchAll(/(?:<([^>]*)>, )?"([^"]*)"/g)].map(([, base, path = ""]) => ({
    base: base && bytesIn(base).toString(),
    path: bytesIn(path).toString(),
  }));
