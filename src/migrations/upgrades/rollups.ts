import { Injectable } from '@nestjs/common';
import type { Job } from '#jobs';
import { FileStore } from '#storage';
import { ERASURES } from '../../privacy/index.js';
import type { Upgrade } from './upgrade.js';

/** Deletes the totals and users' ids that release 0.1.0 kept beside its event files. Nothing reads them. */
@Injectable()
export class RollupsUpgrade implements Upgrade {
  readonly name = 'rollups';

  constructor(private readonly files: FileStore) {}

  /** An erasure does not look in these files. */
  holdsBack({ kind }: Job): boolean {
    return kind === ERASURES;
  }

  async run(): Promise<boolean> {
    await this.files.deleteFolder('rollups/');
    return true;
  }
}
