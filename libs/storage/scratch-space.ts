import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { DataFolder } from '#runtime';
import { DiskReserve, type FileContent } from './disk-reserve.js';

export const SCRATCH_FOLDER = 'scratch';

export interface ScratchFolder extends AsyncDisposable {
  path(name: string): string;
  /** Answers the file's path. It fails rather than reach into the disk's reserve. */
  write(name: string, content: FileContent): Promise<string>;
}

/** Working folders on this instance's disk. Whatever a crash leaves behind goes at the next start. */
@Injectable()
export class ScratchSpace {
  readonly root: string;

  constructor(
    dataFolder: DataFolder,
    private readonly reserve: DiskReserve,
  ) {
    this.root = dataFolder.emptied(SCRATCH_FOLDER);
  }

  async folder(): Promise<ScratchFolder> {
    await this.reserve.assertRoom();
    const folder = await mkdtemp(join(this.root, 'work-'));
    return {
      path: (name) => join(folder, name),
      write: async (name, content) => {
        await this.reserve.write(join(folder, name), content);
        return join(folder, name);
      },
      [Symbol.asyncDispose]: () => rm(folder, { recursive: true, force: true, maxRetries: 3 }),
    };
  }
}
