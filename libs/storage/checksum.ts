import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { crc32 } from 'node:zlib';

/** In place of a checksum, for a file whose format has one in each block, which its reader checks. */
export const OWN_CHECKSUMS = 'own';

const PIECE_BYTES = 512 * 1024;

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
  for await (const bytes of typeof source === 'string' ? piecesOf(source) : (source as AsyncIterable<Buffer>))
    checksum.add(bytes);
  return checksum.text;
}

/** Each piece overwrites the last. A stream's new buffers would make V8 run a full collection for every 64 MB. */
async function* piecesOf(path: string): AsyncIterable<Buffer> {
  await using file = await open(path);
  const buffer = Buffer.allocUnsafe(Math.min((await file.stat()).size, PIECE_BYTES));
  for (let length; (length = (await file.read(buffer)).bytesRead) > 0;) yield buffer.subarray(0, length);
}

export class ChecksumError extends Error {
  constructor(key: string) {
    super(`The stored file ${key} does not match its checksum.`);
  }
}
