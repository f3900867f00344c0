// Stands for a container: it keeps the reference at fixed ports, gives no path, and is no child of the harness.
// On SIGUSR2 it kills the reference, and starts it again on the same state.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import type { ReadyLine } from "../../spec/schemas/control.ts";

const [program = "", ...args] = process.argv.slice(2);

function start() {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  return { child, ready: once(child.stdout, "data").then(([line]): ReadyLine => JSON.parse(line)) };
}

let inside = start();
process.on("SIGUSR2", () => {
  inside.child.kill("SIGKILL");
  inside = start();
});

async function publish(name: keyof ReadyLine) {
  const server = createServer({ noDelay: true }, async (outer) => {
    outer.on("error", () => {});
    const port = Number(new URL((await inside.ready)[name]).port);
    const inner = connect({ port, host: "127.0.0.1", noDelay: true }).on("error", () => outer.destroy());
    outer
      .on("close", () => inner.destroy())
      .pipe(inner)
      .pipe(outer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

console.log(JSON.stringify({ url: await publish("url"), control_url: await publish("control_url") }));
