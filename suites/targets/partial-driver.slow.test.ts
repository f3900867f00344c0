import { expect, test } from "vitest";
import { changed, project, run } from "../testing/command.ts";

/** The reference through a driver that gives no path, and has lost these methods. */
const without = (methods: string[], tools?: string[]) => ({
  "rangecheck.config.ts": `
    import { spawn } from "node:child_process";
    import { once } from "node:events";
    import { httpDriver } from "rangecheck";
    export default {
      profile: ["reads", "ledger", "crash"],
      async driver() {
        const [program, ...args] = ${JSON.stringify(changed("tamper-without-path"))};
        const server = spawn(program, args, { env: { RANGECHECK_STATE_DIR: process.cwd() } });
        process.on("exit", () => server.kill("SIGKILL"));
        const driver = await httpDriver(JSON.parse((await once(server.stdout, "data"))[0]));
        for (const method of ${JSON.stringify(methods)}) delete driver[method];
        return { ...driver, tools: ${JSON.stringify(tools)} };
      },
    };`,
});

test.each([
  {
    lacks: ["withdraw", "changePolicy", "tamper", "hold", "recreate", "post", "page", "stream"],
    tools: ["open_read", "read_range"],
    unprovable:
      /^(integrity|recheck|close|durable|crash|replicas|peek|ledger|page|stream)\.|^access\.(withdrawn|renewed|policy)|^input\.(malformed|size)|no-revival|no-bytes-on-failure|at-end|releases-file/,
  },
  {
    lacks: ["withdraw", "stream"],
    tools: ["open_read", "read_range", "close_read"],
    unprovable: /^(stream|peek|crash)\.|withdrawn|recheck\.grant|durable\.revocations|page\.access|workflow-order/,
  },
  {
    lacks: ["changePolicy", "tamper", "hold"],
    unprovable:
      /^(integrity|recheck)\.|policy|no-revival|close\.damaged|durable\.revocations|started-early|actual-progress|hang-up/,
  },
])(
  "a driver without $lacks fails nothing, and passes nothing that needs them",
  async ({ lacks, tools, unprovable }) => {
    const { report, having, output } = await run(["--effort", "0.05"], project(without(lacks, tools)));
    expect(having("fail"), output).toEqual([]);
    expect(having("pass").filter((id) => unprovable.test(id))).toEqual([]);
    expect(having("pass")).toContain("read.pin");
    expect(report.verdict).toBe("incomplete");
  },
);
