import { hash } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { packageVersion } from '#runtime';
import { type FileStore, isMissingFile } from '#storage';

export const PANEL_CACHE_FOLDER = 'panel-cache';
/** Raised when the same inputs and panel give another result, so that none is taken from an earlier build. */
const RESULT_FORMAT = 5;

/** Keeps costly results in file storage, for any worker to reuse. They are gzipped, which gives each a checksum. */
export class PanelCache {
  private readonly release = packageVersion();

  constructor(private readonly store: FileStore) {}

  /** `inputs` is all that the result depends on. A stored result that is damaged is computed again. */
  async resultFor(inputs: unknown, compute: () => Promise<object>): Promise<object> {
    const name = hash('sha256', JSON.stringify([this.release, RESULT_FORMAT, inputs]));
    const key = `${PANEL_CACHE_FOLDER}/${name}.json.gz`;
    const stored = await this.read(key);
    if (stored !== undefined) return stored;
    const result = await compute();
    await this.store.write(key, Readable.from([await promisify(gzip)(JSON.stringify(result))]));
    return result;
  }

  private async read(key: string): Promise<object | undefined> {
    try {
      const json = await promisify(gunzip)(await buffer(await this.store.read(key)));
      return JSON.parse(json.toString()) as object;
    } catch (error) {
      if (isMissingFile(error) || String((error as { code?: unknown }).code).startsWith('Z_'))
        return undefined;
      throw error;
    }
  }
}
