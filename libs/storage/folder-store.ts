import { randomUUID } from 'node:crypto';
import { type FileHandle, glob, mkdir, open, readdir, rename, rm, rmdir, stat } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { pathToFileURL } from 'node:url';
import type { DiskReserve } from './disk-reserve.js';
import { type ByteRange, FileStore, type StoredFile, isMissingFile } from './file-store.js';

const MAX_CREATE_ATTEMPTS = 100;
/** A large file is synced in pieces, since the journal's commits queue behind whatever the disk is writing. */
const MAX_UNSYNCED_BYTES = 2 * 2 ** 20;

export class FolderStore extends FileStore {
  constructor(
    private readonly root: string,
    private readonly reserve?: DiskReserve,
  ) {
    super();
  }

  async write(key: string, content: Readable): Promise<void> {
    const path = this.localPath(key);
    const partial = `${path}.${randomUUID()}.partial`;
    try {
      // The pipeline starts first, so that a stream that fails while the file is being opened has a listener.
      await pipeline(content, async (chunks: AsyncIterable<Buffer>) => {
        await using file = await create(partial);
        let unsyncedBytes = 0;
        for await (const bytes of this.reserve?.guard(chunks, this.root) ?? chunks) {
          await file.writeFile(bytes);
          unsyncedBytes += bytes.length;
          if (unsyncedBytes < MAX_UNSYNCED_BYTES) continue;
          await file.datasync();
          unsyncedBytes = 0;
        }
        await file.sync();
      });
      await rename(partial, path);
    } catch (error) {
      await rm(partial, { force: true });
      throw error;
    }
    await using folder = await open(dirname(path));
    await folder.sync();
  }

  async assertRoom(bytes: number): Promise<void> {
    await this.reserve?.assertRoom(bytes, this.root);
  }

  async read(key: string, range?: ByteRange): Promise<Readable> {
    return (await open(this.localPath(key))).createReadStream(range);
  }

  async delete(keys: readonly string[]): Promise<void> {
    for (const key of keys) await rm(this.localPath(key), { force: true });
    // Folders go with their last file, as they do in S3. rmdir refuses the others.
    for (const folder of new Set(keys.map(dirname)))
      await rmdir(this.localPath(folder)).catch(() => undefined);
  }

  async *list(folder: string): AsyncIterable<StoredFile> {
    const entries = await readdir(this.localPath(folder), { recursive: true, withFileTypes: true }).catch(
      ifMissing([]),
    );
    for (const entry of entries) {
      const path = join(entry.parentPath, entry.name);
      const details = entry.isFile() ? await stat(path).catch(ifMissing(undefined)) : undefined;
      if (details !== undefined) yield { key: relative(this.root, path), modifiedAt: details.mtimeMs };
    }
  }

  url(key: string): string {
    return pathToFileURL(this.localPath(key)).href;
  }

  localPath(key: string): string {
    return join(this.root, key);
  }
}

/** Deletes what writes left when their process died. For a store that no running process writes to. */
export async function deletePartialFiles(root: string): Promise<void> {
  for await (const name of glob('**/*.partial', { cwd: root })) await rm(join(root, name));
}

async function create(path: string): Promise<FileHandle> {
  for (let attempt = 1; ; attempt++) {
    try {
      await mkdir(dirname(path), { recursive: true });
      return await open(path, 'wx');
    } catch (error) {
      // A `delete` may take the empty folder away during either step. A link to a missing volume fails every time.
      if (!isMissingFile(error) || attempt === MAX_CREATE_ATTEMPTS) throw error;
    }
  }
}

function ifMissing<Fallback>(fallback: Fallback): (error: unknown) => Fallback {
  return (error) => {
    if (isMissingFile(error)) return fallback;
    throw error;
  };
}
