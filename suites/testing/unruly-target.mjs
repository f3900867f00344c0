// A target whose control API works, and whose calls misbehave as its argument says.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";

const [manner, pidFile] = process.argv.slice(2);

const CALLS = {
  garbage: (response) => response.writeHead(200).end("<html>It works!</html>"),
  hang: () => {},
  exit() {
    console.error("panic: out of cheese");
    process.exit(7);
  },
  endless(response) {
    const pour = () => {
      while (response.write(Buffer.alloc(65_536, "["))) {}
    };
    response.on("drain", pour);
    pour();
  },
};

const server = createServer((request, response) => {
  const answer = (body) => request.resume().on("end", () => response.end(JSON.stringify(body)));
  if (request.url === "/") answer({ name: manner, version: "1", max_artifact_bytes: 2 ** 20, capabilities: [] });
  else if (request.url.includes("/grants/"))
    answer(manner === "tokenless" ? { access_token: "x" } : { token: randomUUID() });
  else if (request.url.endsWith("/artifacts")) answer({ artifact_id: randomUUID() });
  else if (!request.headers.authorization) response.writeHead(401).end();
  else CALLS[manner](response);
});

server.listen(0, "127.0.0.1", () => {
  if (pidFile) {
    // The helper ignores SIGTERM, as a careless worker might.
    const helper = spawn(process.execPath, ["-e", "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)"]);
    writeFileSync(pidFile, JSON.stringify([process.pid, helper.pid]));
  }
  const url = `http://127.0.0.1:${server.address().port}`;
  console.log("starting up");
  console.log(JSON.stringify({ url, control_url: url }));
});
