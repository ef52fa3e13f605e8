import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { crc32 } from 'node:zlib';

/** In place of a checksum, for a file whose format has one in each block, which its reader checks. */
export const OWN_CHECKSUMS = 'own';

/** The CRC-32 and the length of the bytes that have passed through it. */
export class Checksum {
  private crc = 0;
  private length = 0;

  add(bytes: Buffer): Buffer {
    this.crc = crc32(bytes, this.crc);
    this.length += bytes.length;
    return bytes;
  }

  get text(): string {
    return `${this.crc.toString(16).padStart(8, '0')}-${this.length}`;
  }
}

/** `source` is a local file's path, or a stream. */
export async function checksumOf(source: string | Readable): Promise<string> {
  const checksum = new Checksum();
  const stream =
    typeof source === 'string' ? createReadStream(source, { highWaterMark: 512 * 1024 }) : source;
  for await (const bytes of stream as AsyncIterable<Buffer>) checksum.add(bytes);
  return checksum.text;
}

export class ChecksumError extends Error {
  constructor(key: string) {
    super(`The stored file ${key} does not match its checksum.`);
  }
}
