import { DEPLOYMENT_KEY, type FileStore, isMissingFile } from '#storage';
import { EMPTY, type Inspection, type Sample, type Store } from './store.js';

/** The file storage. Its mark is a file. */
export class StorageStore implements Store {
  readonly name = 'storage';
  readonly label: string;
  readonly setting = 'ENDCAP_STORAGE_URL';
  readonly role = 'lasting';

  constructor(readonly files: FileStore) {
    this.label = `the file storage ${files.url('')}`;
  }

  async inspect(): Promise<Inspection> {
    try {
      return { exists: true, mark: (await this.files.readText(DEPLOYMENT_KEY)).trim() };
    } catch (error) {
      if (isMissingFile(error) || (error as Error).name === 'NoSuchBucket') return { exists: false };
      throw error;
    }
  }

  /** Every release has marked its storage, so whatever lies in an unmarked one is no other deployment's. */
  sample(): Promise<Sample> {
    return Promise.resolve(EMPTY);
  }

  async holdsData(): Promise<boolean> {
    return (await this.keys().next()).done !== true;
  }

  /** The keys of all files. It leaves out the mark, the remains of interrupted writes, and the folders that S3's console makes. */
  async *keys(): AsyncGenerator<string> {
    for await (const { key } of this.files.list(''))
      if (key !== DEPLOYMENT_KEY && !/(^|\/|\.partial)$/.test(key)) yield key;
  }

  async createAndMark(deploymentId: string): Promise<void> {
    if (!(await this.inspect()).exists) await this.replaceMark(deploymentId);
  }

  replaceMark(mark: string): Promise<void> {
    return this.files.writeText(DEPLOYMENT_KEY, mark);
  }
}
