import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Catalogs } from '#catalog';
import { Clock } from '#core';
import { DuckDb } from '#duckdb';
import { type Lease, TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { scanParquet } from '../../events/index.js';
import { REPEAT_WINDOW_MS } from './charge.js';
import { ChargeCatalog } from './charge-catalog.js';
import { type ChargeFile, chargeFilesSince, countCharges } from './charge-file.js';
import { ChargeStore } from './charge-store.js';
import { type Merge, planChargeMerges } from './merge-plan.js';

/** Merges charge files, so that a look-up reads few. No charge is ever dropped. */
@Injectable()
export class ChargeCompactor implements OnApplicationBootstrap {
  constructor(
    private readonly store: ChargeStore,
    private readonly catalog: ChargeCatalog,
    private readonly catalogs: Catalogs,
    private readonly duckDb: DuckDb,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.upkeep({ name: 'compact-ledger', rounds: 2 }, async (lease) => {
      const files = await this.sql.run((db) => chargeFilesSince(db, this.clock.now() - REPEAT_WINDOW_MS));
      for (const merge of planChargeMerges(files.filter(({ damagedAt }) => damagedAt === null)))
        await this.merge(merge, lease);
    });
  }

  private async merge({ inputs, outputs }: Merge<ChargeFile>, lease: Lease): Promise<void> {
    using pinned = this.catalogs.pin();
    const paths = await pinned.paths(inputs);
    const merged: ChargeFile[] = [];
    await this.duckDb.run('compaction', lease.signal, async (session) => {
      await session.query(`CREATE TEMP TABLE merged AS FROM ${scanParquet('$paths')}`, { paths });
      for (const range of outputs) {
        const file = await this.store.write(session, 'merged', range);
        if (file !== undefined) merged.push(file);
      }
    });
    if (countCharges(merged) !== countCharges(inputs))
      throw new Error(
        `Ledger files hold ${countCharges(merged)} charges, and SQL says ${countCharges(inputs)}.`,
      );
    await this.catalog.commitOrDiscard(merged, () =>
      lease.commit((db) => this.catalog.replace(db, inputs, merged)),
    );
  }
}
