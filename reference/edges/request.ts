import { IncomingMessage } from "node:http";
import { STREAM_PATH } from "./stream.ts";

/**
 * A request that counts as an upgrade only if it asks a stream's route for a WebSocket. Any other offer, such as h2c,
 * is ignored and the request is answered (RFC 9110, section 7.8). Node sets and reads `upgrade` to decide that, and
 * Node 20 has no option for it.
 */
export class StreamAwareRequest extends IncomingMessage {
  declare private offersUpgrade: boolean;

  get upgrade(): boolean {
    return this.offersUpgrade && /^websocket$/i.test(this.headers.upgrade ?? "") && STREAM_PATH.test(this.url ?? "");
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}
