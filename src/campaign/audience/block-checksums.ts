import { crc32 } from 'node:zlib';
import type { ByteRange } from '#storage';

// A list's file is stored as blocks of its content, each after a header: `#` and a CRC-32 in eight hex digits. So one
// ranged read brings both the bytes and their checksums, and is right even if an erasure replaces the file meanwhile.
// The checksum also covers the file's key and the block's number, so a block in the wrong place fails it too.
// Every size and offset outside this file counts the content alone.

export const BLOCK_BYTES = 4096;
const HEADER_BYTES = 9;
const STORED_BLOCK_BYTES = HEADER_BYTES + BLOCK_BYTES;

export class BlockChecksumError extends Error {}

export async function* addChecksums(key: string, content: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let number = 0;
  for await (const blocks of inBlocks(content, BLOCK_BYTES))
    yield Buffer.concat(blocks.flatMap((block) => [Buffer.from(headerOf(key, number++, block)), block]));
}

/** Where the blocks that hold a range of the content are stored. */
export function storedRangeOf({ start, end }: ByteRange, contentBytes: number): ByteRange {
  const blocksToEnd = Math.floor(end / BLOCK_BYTES) + 1;
  return {
    start: Math.floor(start / BLOCK_BYTES) * STORED_BLOCK_BYTES,
    end: blocksToEnd * HEADER_BYTES + Math.min(contentBytes, blocksToEnd * BLOCK_BYTES) - 1,
  };
}

/** The range of the content, from the bytes at its `storedRangeOf`. No byte is given before its block is checked. */
export async function* checkedContent(
  key: string,
  { start, end }: ByteRange,
  stored: AsyncIterable<Buffer>,
): AsyncGenerator<Buffer> {
  let number = Math.floor(start / BLOCK_BYTES);
  for await (const blocks of inBlocks(stored, STORED_BLOCK_BYTES)) {
    const offset = number * BLOCK_BYTES;
    const contents = blocks.map((block) => {
      const content = block.subarray(HEADER_BYTES);
      if (block.toString('latin1', 0, HEADER_BYTES) !== headerOf(key, number++, content))
        throw new BlockChecksumError();
      return content;
    });
    yield Buffer.concat(contents).subarray(Math.max(0, start - offset), end + 1 - offset);
  }
}

function headerOf(key: string, number: number, content: Buffer): string {
  const checksum = crc32(content, crc32(`${key}#${number}`));
  return `#${checksum.toString(16).padStart(8, '0')}`;
}

/** Cuts a stream into blocks of one size, of which the last may be shorter. They come in batches, which is quicker. */
async function* inBlocks(stream: AsyncIterable<Buffer>, size: number): AsyncGenerator<Buffer[]> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const bytes of stream) {
    rest = Buffer.concat([rest, bytes]);
    const blocks: Buffer[] = [];
    for (; rest.length >= size; rest = rest.subarray(size)) blocks.push(rest.subarray(0, size));
    if (blocks.length > 0) yield blocks;
  }
  if (rest.length > 0) yield [rest];
}
