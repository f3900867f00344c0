import { ServerResponse } from "node:http";

// A preload for `node --import`. It holds back the end of every HTTP answer, whatever the program that gives it.

const DELAY_MS = 20;

const { end } = ServerResponse.prototype;
ServerResponse.prototype.end = function (this: ServerResponse, ...args: unknown[]): ServerResponse {
  setTimeout(() => Reflect.apply(end, this, args), DELAY_MS);
  return this;
};
