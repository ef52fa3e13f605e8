import { DEPLOYMENT_KEY, type FileStore, isMissingFile } from '#storage';
import { EMPTY, type Inspection, type Sample, type Store } from './store.js';

/** The file storage. Its mark is a file. */
export class StorageStore implements Store {
  readonly name = 'storage';
  readonly label: string;
  readonly setting = 'ENDCAP_STORAGE_URL';
  readonly role = 'lasting';

  constructor(private readonly files: FileStore) {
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

  async createAndMark(deploymentId: string): Promise<void> {
    if (!(await this.inspect()).exists) await this.files.writeText(DEPLOYMENT_KEY, deploymentId);
  }
}
