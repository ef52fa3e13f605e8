import { Readable } from 'node:stream';
import { DeleteObjectsCommand, GetObjectCommand, S3Client, paginateListObjectsV2 } from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { AROUND_EACH_ATTEMPT, awsClientConfig, replyDeadline, stalled } from '#aws';
import { UNAVAILABLE, chunk } from '#core';
import { withDeadline } from '#runtime';
import { type ByteRange, FileStore, type StoredFile } from './file-store.js';

const KEYS_PER_DELETE = 1000;
const RETRY_POLICY = { maxAttempts: 3, requestTimeoutMs: 60_000 };
const STALLED_DOWNLOAD_MS = 15_000;
/** Each part holds 5 MiB of memory until S3 has it. So two writes send several at once, and all others one at a time. */
const MAX_PARALLEL_WRITES = 2;
const PARTS_AT_ONCE = 4;

export class S3Store extends FileStore {
  private readonly client: S3Client;
  private readonly bucket: string;
  private readonly prefix: string;
  private parallelWrites = 0;

  constructor(url: URL) {
    super();
    this.bucket = url.hostname;
    this.prefix = decodeURIComponent(url.pathname)
      .replace(/^\/+|\/+$/g, '')
      .replace(/.$/, '$&/');
    this.client = new S3Client({
      ...awsClientConfig(RETRY_POLICY),
      // Servers other than AWS's seldom have a host name for each bucket.
      forcePathStyle: Boolean(process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL),
    });
    this.client.middlewareStack.add(replyDeadline(RETRY_POLICY), AROUND_EACH_ATTEMPT);
  }

  async write(key: string, content: Readable): Promise<void> {
    const isParallel = this.parallelWrites < MAX_PARALLEL_WRITES;
    if (isParallel) this.parallelWrites++;
    try {
      const params = { ...this.address(key), Body: content };
      await new Upload({ client: this.client, params, queueSize: isParallel ? PARTS_AT_ONCE : 1 }).done();
    } finally {
      if (isParallel) this.parallelWrites--;
    }
  }

  assertRoom(): Promise<void> {
    return Promise.resolve();
  }

  async read(key: string, range?: ByteRange): Promise<Readable> {
    const Range = range && `bytes=${range.start}-${range.end}`;
    const { Body } = await this.client.send(new GetObjectCommand({ ...this.address(key), Range }));
    return Readable.from(unlessStalled(Body as Readable), { objectMode: false });
  }

  async delete(keys: readonly string[]): Promise<void> {
    for (const some of chunk(keys, KEYS_PER_DELETE)) {
      const Delete = { Objects: some.map((key) => ({ Key: this.prefix + key })), Quiet: true };
      const { Errors: [error] = [] } = await this.client.send(
        new DeleteObjectsCommand({ Bucket: this.bucket, Delete }),
      );
      if (error !== undefined) throw UNAVAILABLE.because(`S3 did not delete ${error.Key}: ${error.Code}`);
    }
  }

  async *list(folder: string): AsyncIterable<StoredFile> {
    const pages = paginateListObjectsV2(
      { client: this.client },
      { Bucket: this.bucket, Prefix: this.prefix + folder },
    );
    for await (const { Contents = [] } of pages) {
      for (const { Key = '', LastModified = Infinity } of Contents) {
        yield { key: Key.slice(this.prefix.length), modifiedAt: Number(LastModified) };
      }
    }
  }

  url(key: string): string {
    return `s3://${this.bucket}/${this.prefix}${key}`;
  }

  localPath(): undefined {
    return undefined;
  }

  private address(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.bucket, Key: this.prefix + key };
  }
}

/** Times only the waits for S3, so that a slow reader is not taken for a stall. */
async function* unlessStalled(body: Readable): AsyncGenerator<Buffer> {
  const blocks = body[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
  try {
    for (;;) {
      const block = await withDeadline(blocks.next(), STALLED_DOWNLOAD_MS, stalled);
      if (block.done) return;
      yield block.value;
    }
  } finally {
    body.destroy();
  }
}
