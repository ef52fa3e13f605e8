import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { DataFolder } from '#runtime';

export interface ScratchFolder extends AsyncDisposable {
  path(name: string): string;
}

/** Working folders on this instance's disk. Whatever a crash leaves behind goes at the next start. */
@Injectable()
export class ScratchSpace {
  readonly root: string;

  constructor(dataFolder: DataFolder) {
    this.root = dataFolder.emptied('scratch');
  }

  async folder(): Promise<ScratchFolder> {
    const folder = await mkdtemp(join(this.root, 'work-'));
    return {
      path: (name) => join(folder, name),
      [Symbol.asyncDispose]: () => rm(folder, { recursive: true, force: true, maxRetries: 3 }),
    };
  }
}
