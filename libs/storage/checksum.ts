import { createReadStream } from 'node:fs';
import { crc32 } from 'node:zlib';

/** In place of a checksum, for a file whose format has one in each block, which its reader checks. */
export const OWN_CHECKSUMS = 'own';

/** A file's CRC-32 and its length. */
export async function checksumOf(path: string): Promise<string> {
  let [crc, length] = [0, 0];
  for await (const bytes of createReadStream(path, { highWaterMark: 512 * 1024 }) as AsyncIterable<Buffer>) {
    crc = crc32(bytes, crc);
    length += bytes.length;
  }
  return `${crc.toString(16).padStart(8, '0')}-${length}`;
}

export class ChecksumError extends Error {
  constructor(key: string) {
    super(`The stored file ${key} does not match its checksum.`);
  }
}
