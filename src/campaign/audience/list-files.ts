import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { DamagedFileError } from '#catalog';
import { type ByteRange, FileStore, isMissingFile } from '#storage';
import { BlockChecksumError, addChecksums, checkedContent, storedRangeOf } from './block-checksums.js';

/** A list's file, with the size of its content as SQL records it. That size is how a cut file is noticed. */
export interface ListFile {
  readonly key: string;
  readonly bytes: number;
}

/** Gives a range of the content of a file that an earlier release stored. Undefined for any other file. */
export type EarlierFormatReader = (key: string, range: ByteRange) => Promise<Readable | undefined>;

/** Writes lists' files with checksums, and gives readers only bytes that match them. */
@Injectable()
export class ListFiles {
  /** Set by `DamagedLists`. */
  onDamage: ((file: ListFile) => Promise<void>) | undefined;
  /** Set by the upgrade job, while it has files left to rewrite. */
  readEarlierFormat: EarlierFormatReader | undefined;

  constructor(private readonly store: FileStore) {}

  /** Stores the whole content or nothing, and answers its size. */
  async write(key: string, content: AsyncIterable<Buffer>, signal: AbortSignal): Promise<number> {
    let bytes = 0;
    async function* counted(): AsyncGenerator<Buffer> {
      for await (const some of content) {
        signal.throwIfAborted();
        bytes += some.length;
        yield some;
      }
      signal.throwIfAborted();
    }
    await this.store.write(key, Readable.from(addChecksums(key, counted()), { objectMode: false }));
    return bytes;
  }

  /** The content, or a range of it. It throws a `DamagedFileError` rather than give a wrong byte or end early. */
  async *read(file: ListFile, wanted: ByteRange = { start: 0, end: Infinity }): AsyncGenerator<Buffer> {
    const range = { start: wanted.start, end: Math.min(wanted.end, file.bytes - 1) };
    let next = range.start;
    if (next > range.end) return;
    try {
      for await (const bytes of await this.open(file, range)) {
        next += bytes.length;
        yield bytes;
      }
    } catch (error) {
      if (!isUnreadable(error)) throw error;
    }
    if (next > range.end) return;
    await this.onDamage?.(file);
    throw new DamagedFileError(file);
  }

  private async open({ key, bytes }: ListFile, range: ByteRange): Promise<AsyncIterable<Buffer>> {
    return (
      (await this.readEarlierFormat?.(key, range)) ??
      checkedContent(key, range, await this.store.read(key, storedRangeOf(range, bytes)))
    );
  }
}

/** Whether a file is gone, fails a checksum, or ends before the range starts, for which S3 says `InvalidRange`. */
export function isUnreadable(error: unknown): boolean {
  return (
    error instanceof BlockChecksumError || isMissingFile(error) || (error as Error).name === 'InvalidRange'
  );
}
