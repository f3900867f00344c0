// Loaded into each Node process of a target under --coverage. V8 writes nothing for a process that dies of a signal.
import { takeCoverage } from "node:v8";

// This listener is the first, and is gone by the time it runs, so the target stops just as it would without it.
process.once("SIGTERM", () => {
  takeCoverage();
  // Node writes again at exit, and names each file by the millisecond: within this one it would overwrite the data.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
  if (process.listenerCount("SIGTERM") === 0) process.kill(process.pid, "SIGTERM");
});
