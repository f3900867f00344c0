import type { ClientRequestArgs, IncomingMessage } from "node:http";
import { connect, type Socket } from "node:net";

const BUFFER_BYTES = 2 ** 20;

/**
 * A plain connection for one request, from which a body of known length is read into one buffer, over and over. Node's
 * own way allocates and copies every 64 KiB twice, which doubles a download's processor time and its memory.
 */
export class DirectBody {
  private readonly buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  private socket?: Socket;
  private isPastHead = false;
  private arrived?: Buffer;
  private wake?: () => void;

  readonly createConnection = ({ host, port }: ClientRequestArgs): Socket => {
    const onread = { buffer: this.buffer, callback: (count: number) => this.onRead(this.buffer.subarray(0, count)) };
    this.socket = connect({ host: host ?? undefined, port: Number(port), onread }).on("close", () => this.wake?.());
    return this.socket;
  };

  /** To be called as the head arrives. A body in chunks is left to Node's parser. */
  of(response: IncomingMessage): AsyncIterable<Uint8Array> {
    const length = Number(response.headers["content-length"]);
    if (!this.socket || !(length > 0)) return response;
    this.isPastHead = true;
    return this.read(this.socket, response, length);
  }

  /** Returning false pauses the socket, which keeps the buffer as it is. */
  private onRead(bytes: Buffer): boolean {
    if (!this.isPastHead) return Boolean(this.socket?.emit("data", bytes));
    this.arrived = bytes;
    this.wake?.();
    return false;
  }

  private async *read(socket: Socket, response: IncomingMessage, length: number): AsyncIterable<Uint8Array> {
    // The parser has what came along with the head.
    const first: Buffer = response.read() ?? Buffer.alloc(0);
    yield first;
    for (let left = length - first.length; left > 0; this.arrived = undefined) {
      while (!this.arrived) {
        if (socket.destroyed) throw socket.errored ?? new Error("aborted");
        await new Promise<void>((wake) => {
          this.wake = wake;
          socket.resume();
        });
      }
      yield this.arrived.subarray(0, left);
      left -= this.arrived.length;
    }
  }
}
