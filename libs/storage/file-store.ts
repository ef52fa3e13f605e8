import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';

export interface StoredFile {
  readonly key: string;
  readonly modifiedAt: number;
}

/** Both ends are included, and `end` may lie past the end of the file. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

/** Files that every instance can reach. Keys are `/`-separated, and made by Endcap, never by its users. */
export abstract class FileStore {
  /** Stores the whole content durably, or nothing. */
  abstract write(key: string, content: Readable): Promise<void>;

  /** Fails as `write` would, if there is no room for so many bytes. */
  abstract assertRoom(bytes: number): Promise<void>;

  abstract read(key: string, range?: ByteRange): Promise<Readable>;

  /** Keys that are not there are passed over. */
  abstract delete(keys: readonly string[]): Promise<void>;

  /** Every file below a folder, whose name ends in `/`. */
  abstract list(folder: string): AsyncIterable<StoredFile>;

  /** The address by which other programs know the file. */
  abstract url(key: string): string;

  /** Where the file can be read in place, if this store is a folder. */
  abstract localPath(key: string): string | undefined;

  writeText(key: string, content: string): Promise<void> {
    return this.write(key, Readable.from([Buffer.from(content)]));
  }

  async readText(key: string): Promise<string> {
    return text(await this.read(key));
  }

  upload(key: string, path: string): Promise<void> {
    return this.write(key, createReadStream(path));
  }

  async deleteFolder(folder: string): Promise<void> {
    await this.delete((await Array.fromAsync(this.list(folder))).map(({ key }) => key));
  }
}

export function isMissingFile(error: unknown): boolean {
  const { code, name } = error as { code?: string; name?: string };
  return code === 'ENOENT' || name === 'NoSuchKey';
}
