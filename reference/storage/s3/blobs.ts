import { Readable } from "node:stream";
import {
  AbortMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  HeadBucketCommand,
  ListMultipartUploadsCommand,
  S3Client,
} from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { MAX_BLOCK_BYTES } from "../../../spec/limits.ts";
import { Refusal } from "../../core/refusal.ts";
import type { Artifact, Blobs, Reading, Span, TakeBlock } from "../../core/storage.ts";
import { S3Reading } from "./reading.ts";

const CONNECT_MS = 5_000;
const SILENCE_MS = 10_000;
const SOCKETS = 128;
/** Parts are of 5 MiB, so an upload holds about 15 MiB. */
const PARTS_AT_ONCE = 2;

const newClient = (maxSockets: number): S3Client =>
  new S3Client({
    // Other servers than Amazon's seldom have a host name for each bucket.
    forcePathStyle: Boolean(process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL),
    // The pass is the check. The SDK's own would report damage as trouble, and not every server takes its checksums.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    maxAttempts: 2,
    requestHandler: {
      connectionTimeout: CONNECT_MS,
      socketTimeout: SILENCE_MS,
      httpAgent: { maxSockets },
      httpsAgent: { maxSockets },
    },
  });

/** Only the word that the key is not there means that the bytes are gone. Any other error is no news of them. */
function refuseIfMissing(error: Error): never {
  throw error.name === "NoSuchKey"
    ? new Refusal("source_unavailable", "The artifact's stored bytes are missing.")
    : error;
}

/** Retained bytes in a bucket, one object each. The endpoint, the region and the credentials are the SDK's to find. */
export class S3Blobs implements Blobs {
  private readonly client = newClient(SOCKETS);
  /** Readers set the pace of these downloads, so they must not hold the sockets that passes need. */
  private readonly pacedClient = newClient(Number.POSITIVE_INFINITY);

  /** `prefix` is empty, or ends in a slash. */
  constructor(
    private readonly bucket: string,
    private readonly prefix: string,
  ) {}

  async check(): Promise<void> {
    await this.client.send(new HeadBucketCommand({ Bucket: this.bucket }));
  }

  async write(artifactId: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
    // The upload keeps each chunk until its part is full, and a caller may use the chunk's memory again before that.
    async function* copies(): AsyncIterable<Buffer> {
      for await (const chunk of chunks) yield Buffer.from(chunk);
    }
    const params = { ...this.object(artifactId), Body: Readable.from(copies(), { objectMode: false }) };
    await new Upload({ client: this.client, params, queueSize: PARTS_AT_ONCE }).done();
  }

  async scan({ artifact_id }: Artifact, take: TakeBlock): Promise<number> {
    const { Body, ContentLength } = await this.client
      .send(new GetObjectCommand(this.object(artifact_id)))
      .catch(refuseIfMissing);
    const body = Body as Readable;
    const silence = setTimeout(() => body.destroy(new Error("S3 fell silent within an object.")), SILENCE_MS);
    try {
      let [readCalls, received] = [0, 0];
      for await (const chunk of body as AsyncIterable<Buffer>) {
        for (let at = 0; at < chunk.length; at += MAX_BLOCK_BYTES) {
          readCalls += 1;
          if (!(await take(chunk.subarray(at, at + MAX_BLOCK_BYTES)))) return readCalls;
          silence.refresh();
        }
        received += chunk.length;
      }
      if (received !== (ContentLength ?? received)) throw new Error("S3 sent less of an object than it announced.");
      return readCalls;
    } finally {
      clearTimeout(silence);
    }
  }

  read({ artifact_id }: Artifact, { offset, length }: Span): Reading {
    const open = (from: number): Promise<Readable | undefined> =>
      this.pacedClient
        .send(new GetObjectCommand({ ...this.object(artifact_id), Range: `bytes=${from}-${offset + length - 1}` }))
        .then(
          ({ Body }) => Body as Readable,
          (error) => (error.name === "InvalidRange" ? undefined : refuseIfMissing(error)),
        );
    return new S3Reading(open, offset, SILENCE_MS);
  }

  /** The parts of an upload that was cut off are no object, and would be kept and billed for ever. */
  async remove(artifactId: string): Promise<void> {
    const { Bucket, Key } = this.object(artifactId);
    await this.client.send(new DeleteObjectCommand({ Bucket, Key }));
    const { Uploads = [] } = await this.client.send(new ListMultipartUploadsCommand({ Bucket, Prefix: Key }));
    for (const { UploadId } of Uploads)
      await this.client.send(new AbortMultipartUploadCommand({ Bucket, Key, UploadId }));
  }

  close(): void {
    this.client.destroy();
    this.pacedClient.destroy();
  }

  private object(artifactId: string): { Bucket: string; Key: string } {
    return { Bucket: this.bucket, Key: this.prefix + artifactId };
  }
}
