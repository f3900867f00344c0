import { GetObjectCommand, ListMultipartUploadsCommand, paginateListObjectsV2, S3Client } from "@aws-sdk/client-s3";
import { BUCKET, CREDENTIALS } from "../../../fixtures/signed-urls/s3.ts";
import { marksIn, type Search } from "./contents.ts";

/** Looks in every object. The parts of an unfinished upload cannot be read, so each such upload counts as a remnant. */
export function searchBucket({ AWS_ENDPOINT_URL_S3: endpoint, AWS_REGION: region }: Record<string, string>): Search {
  const credentials = { accessKeyId: CREDENTIALS.accessKey, secretAccessKey: CREDENTIALS.secretKey };
  const client = new S3Client({ endpoint, region, credentials, forcePathStyle: true, defaultsMode: "standard" });
  const Bucket = BUCKET;
  return async () => {
    const found = new Map<string, string>();
    for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket })) {
      for (const { Key = "" } of Contents) {
        const object = await client.send(new GetObjectCommand({ Bucket, Key })).catch((error) => {
          if (error.name !== "NoSuchKey") throw error;
        });
        for (const mark of marksIn(Buffer.from((await object?.Body?.transformToByteArray()) ?? [])))
          found.set(mark, Key);
      }
    }
    const { Uploads = [] } = await client.send(new ListMultipartUploadsCommand({ Bucket }));
    for (const { Key } of Uploads) found.set(`an upload in parts to ${Key}`, String(Key));
    return found;
  };
}
