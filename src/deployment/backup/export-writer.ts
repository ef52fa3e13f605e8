import { createHash, hash } from 'node:crypto';
import { mkdir, mkdtemp, open, readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { StartupError } from '#runtime';
import {
  CHECKSUM_FILE,
  FORMAT_VERSION,
  MANIFEST_FILE,
  type Manifest,
  type ExportedFile,
  type FileKind,
  encodeRecord,
  isSafeName,
  pathInExport,
} from './manifest.js';

/** An export holds users' ids and the hashes of keys. */
const OWNER_ONLY = { folder: 0o700, file: 0o600 };

/** Writes an export's folder. Unless `finish` is reached, it leaves the folder empty again. */
export class ExportWriter implements AsyncDisposable {
  private readonly written: ExportedFile[] = [];
  private isFinished = false;

  private constructor(private readonly root: string) {}

  static async create(root: string): Promise<ExportWriter> {
    await mkdir(root, { recursive: true, mode: OWNER_ONLY.folder });
    if ((await contentsOf(root)).length > 0)
      throw new StartupError(`${root} is not empty. Export into a new or empty folder.`);
    return new ExportWriter(root);
  }

  /** A folder for a file that must be examined before it is added. The caller removes it. */
  scratchFolder(): Promise<string> {
    return mkdtemp(join(this.root, 'scratch-'));
  }

  async addFile(kind: FileKind, name: string, content: Readable): Promise<void> {
    this.written.push(await this.write(kind, name, content));
  }

  async addRecords(kind: FileKind, name: string, batches: AsyncIterable<readonly unknown[]>): Promise<void> {
    let records = 0;
    async function* lines(): AsyncGenerator<string> {
      for await (const batch of batches) {
        records += batch.length;
        yield batch.map(encodeRecord).join('');
      }
    }
    const gzip = createGzip({ level: 3 });
    const [file] = await Promise.all([
      this.write(kind, name, gzip),
      pipeline(Readable.from(lines(), { highWaterMark: 1 }), gzip),
    ]);
    this.written.push({ ...file, records });
  }

  async finish(details: Omit<Manifest, 'format' | 'parts'>): Promise<Manifest> {
    const parts = this.written.toSorted((first, second) =>
      pathInExport(first) < pathInExport(second) ? -1 : 1,
    );
    const manifest = { format: FORMAT_VERSION, ...details, parts };
    const text = `${JSON.stringify(manifest, undefined, 1)}\n`;
    const options = { mode: OWNER_ONLY.file, flush: true };
    await writeFile(join(this.root, MANIFEST_FILE), text, options);
    for (const folder of new Set(parts.map((file) => dirname(pathInExport(file)))))
      await syncFolder(join(this.root, folder));
    await writeFile(join(this.root, CHECKSUM_FILE), `${hash('sha256', text)}  ${MANIFEST_FILE}\n`, options);
    await syncFolder(this.root);
    this.isFinished = true;
    return manifest;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.isFinished) return;
    for (const name of await contentsOf(this.root))
      await rm(join(this.root, name), { recursive: true, force: true, maxRetries: 3 });
  }

  private async write(kind: FileKind, name: string, content: Readable): Promise<ExportedFile> {
    const digest = createHash('sha256');
    let bytes = 0;
    // The pipeline starts first, so that a stream that fails while the folder is being made has a listener.
    await pipeline(content, async (blocks: AsyncIterable<Buffer>) => {
      if (!isSafeName(name))
        throw new StartupError(`A folder cannot hold a file named ${JSON.stringify(name)}.`);
      const path = join(this.root, pathInExport({ kind, name }));
      await mkdir(dirname(path), { recursive: true, mode: OWNER_ONLY.folder });
      await using handle = await open(path, 'w', OWNER_ONLY.file);
      for await (const block of blocks) {
        digest.update(block);
        bytes += block.length;
        await handle.writeFile(block);
      }
      await handle.sync();
    });
    return { kind, name, bytes, sha256: digest.digest('hex') };
  }
}

/** Leaves out `lost+found`, so that the root of a new volume counts as empty. */
async function contentsOf(folder: string): Promise<string[]> {
  return (await readdir(folder)).filter((name) => name !== 'lost+found');
}

async function syncFolder(path: string): Promise<void> {
  await using folder = await open(path);
  await folder.sync();
}
