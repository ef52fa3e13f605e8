import { Injectable } from '@nestjs/common';
import { Catalogs } from '#catalog';
import { DuckDb } from '#duckdb';
import type { Job } from '#jobs';
import { Sql } from '#sql';
import { FileStore } from '#storage';
import { scanEvents } from '../../events/index.js';
import { HISTORY_IMPORTS, SharedEventCatalog } from '../../history/index.js';
import { ERASURES } from '../../privacy/index.js';
import type { Upgrade, UpgradeJob } from './upgrade.js';

/** Imports then shared an event only if they agreed on its campaign and its person. */
const FORMER_KEYS = `(SELECT *, campaign_id AS own_campaign_id, false AS lacks_user, false AS lacks_session
                      FROM ${scanEvents('$paths')})`;

/**
 * Release 0.2.0 kept the ids of the events that imports share as they were, and no erasure reached them. This writes
 * its files again with lasting ids. Each of them has its import's id as its own.
 */
@Injectable()
export class SharedEventsUpgrade implements Upgrade {
  readonly name = 'shared-events';

  constructor(
    private readonly shared: SharedEventCatalog,
    private readonly catalogs: Catalogs,
    private readonly duckDb: DuckDb,
    private readonly files: FileStore,
    private readonly sql: Sql,
  ) {}

  holdsBack({ kind }: Job): boolean {
    return kind === ERASURES || kind === HISTORY_IMPORTS;
  }

  async run(job: UpgradeJob): Promise<boolean> {
    const listed = await this.sql.run((db) => db.find(this.shared.entity));
    const former = listed.filter(({ id, importId }) => id === importId);
    const live = former.filter(({ retiredAt }) => retiredAt === null);
    for (const file of live.filter(({ damagedAt }) => damagedAt === null)) {
      using pinned = this.catalogs.pin();
      const paths = await pinned.paths([file]);
      const rewritten = await this.duckDb.run('import', job.signal, (session) =>
        this.shared.save(session, file.importId, FORMER_KEYS, { paths }),
      );
      await job.checkpoint(job.state, { hook: (db) => this.shared.replace(db, [file], [rewritten]) });
    }
    await this.shared.endGrace(former);
    // A damaged file may be put back, with its ids as they were.
    if (live.some(({ damagedAt }) => damagedAt !== null)) return false;
    // Those of imports that were reverted, or that never ended.
    await this.files.delete((await this.shared.unlistedFiles()).map(({ key }) => key));
    return this.shared.deleteRetired();
  }
}
