import { basename } from 'node:path';
import { Injectable } from '@nestjs/common';
import { IsNull } from 'typeorm';
import { type RegisteredCatalog, Catalogs, DamagedFileError } from '#catalog';
import { chunk } from '#core';
import type { Job } from '#jobs';
import { ROWS_PER_STATEMENT, Sql, findAllIn } from '#sql';
import { FileStore } from '#storage';
import { EVENT_FOLDER, EventFileRow, unreadFiles } from '../../events/index.js';
import { ERASURES } from '../../privacy/index.js';
import type { Upgrade, UpgradeJob } from './upgrade.js';

const FILES_PER_PAGE = 100;
/** A damaged file is left out. If it is ever put back, its first reader has it upgraded. */
const AWAITING_UPGRADE = { checksum: IsNull(), damagedAt: IsNull() };

/** Opens every event and ledger file that has no checksum, which has `FileUpgrader` bring it to the current format. */
@Injectable()
export class CatalogFilesUpgrade implements Upgrade {
  readonly name = 'catalog-files';

  constructor(
    private readonly catalogs: Catalogs,
    private readonly files: FileStore,
    private readonly sql: Sql,
  ) {}

  /** The old copies of rewritten files hold users' ids. An erasure reads every event file, so it would wait as long anyway. */
  holdsBack({ kind }: Job): boolean {
    return kind === ERASURES;
  }

  async run(job: UpgradeJob): Promise<boolean> {
    for (const catalog of this.catalogs.all) await this.upgradeFiles(catalog, job);
    // Users' own tools read the old copies, until the days' manifests name the new ones.
    const isDue = await this.sql.run((db) =>
      unreadFiles(db, 'manifests').andWhere('u.version = 0 AND f.damagedAt IS NULL').getExists(),
    );
    if (!isDue) await this.deleteOldCopies();
    return !isDue;
  }

  private async upgradeFiles({ entity }: RegisteredCatalog, job: UpgradeJob): Promise<void> {
    const total = await this.sql.run((db) => db.countBy(entity, AWAITING_UPGRADE));
    for (let done = 0; ;) {
      const page = await this.sql.run((db) =>
        db.find(entity, { where: AWAITING_UPGRADE, take: FILES_PER_PAGE }),
      );
      if (page.length === 0) return;
      for (const file of page) {
        job.signal.throwIfAborted();
        using pinned = this.catalogs.pin();
        await pinned.paths([file]).catch((error: unknown) => {
          if (!(error instanceof DamagedFileError)) throw error;
        });
        job.show(++done / total);
      }
    }
  }

  /** Also the copies that were stored by an instance that then lost a race, or was killed. */
  private async deleteOldCopies(): Promise<void> {
    const idOf = (key: string): string => basename(key).split('.')[0] ?? '';
    const keys = (await Array.fromAsync(this.files.list(`${EVENT_FOLDER}/`))).map(({ key }) => key);
    for (const some of chunk(keys, ROWS_PER_STATEMENT)) {
      const rows = await this.sql.run((db) => findAllIn(db, EventFileRow, 'id', some.map(idOf)));
      const currentKeys = new Map(
        rows.filter(({ checksum }) => checksum !== null).map(({ id, key }) => [id, key]),
      );
      await this.files.delete(some.filter((key) => (currentKeys.get(idOf(key)) ?? key) !== key));
    }
  }
}
