import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Catalogs } from '#catalog';
import { chunk } from '#core';
import { DuckDb } from '#duckdb';
import { ROWS_PER_STATEMENT, Sql, currentValue } from '#sql';
import { FILES_AT_ONCE, scanParquet } from '../../events/index.js';
import { chargeFilesSince, lockLedger } from '../../ledger/index.js';
import type { Upgrade, UpgradeJob } from './upgrade.js';

interface Count {
  readonly campaignId: string;
  readonly day: string;
  readonly charges: number | string;
}

/**
 * Release 0.2.0 did not count the charges of the statement's lines. This counts those that the ledger had at the migration,
 * which noted its last batch and entry. Later ones are counted as they are booked.
 */
@Injectable()
export class ChargeCountsUpgrade implements Upgrade {
  readonly name = 'charge-counts';

  constructor(
    private readonly catalogs: Catalogs,
    private readonly duckDb: DuckDb,
    private readonly sql: Sql,
  ) {}

  async run(job: UpgradeJob): Promise<boolean> {
    const files = await this.sql.run((db) => chargeFilesSince(db, 0));
    if (files.some(({ damagedAt }) => damagedAt !== null)) return false;
    const lastBatch = await this.sql.run((db) => currentValue(db, 'uncounted-ledger-batches'));
    const counts = new Map<string, number>();
    const add = (found: readonly Count[]): void => {
      for (const { campaignId, day, charges } of found)
        counts.set(`${campaignId}/${day}`, (counts.get(`${campaignId}/${day}`) ?? 0) + Number(charges));
    };
    for (const [index, some] of chunk(files, FILES_AT_ONCE).entries()) {
      job.show((index * FILES_AT_ONCE) / files.length);
      using pinned = this.catalogs.pin();
      const paths = await pinned.paths(some);
      const select = `SELECT campaign_id AS campaignId, day, count(*)::DOUBLE AS charges FROM ${scanParquet('$paths')}
                      WHERE batch <= $lastBatch AND NOT credited GROUP BY ALL`;
      add(
        await this.duckDb.run('compaction', job.signal, (session) =>
          session.query<Count>(select, { paths, lastBatch }),
        ),
      );
    }
    add(await this.sql.run(countRepeats));
    for (let isLeft = true; isLeft; job.signal.throwIfAborted())
      isLeft = await this.sql.transaction((db) => countSomeLines(db, counts));
    return true;
  }
}

/** The repeats that 0.1.0 had credited name no charge, and their charges are marked `credited`. */
async function countRepeats(db: EntityManager): Promise<Count[]> {
  return db.query(
    `SELECT campaignId, day, -COUNT(*) AS charges FROM ledger_entries
     WHERE kind = 'repeat' AND charge IS NOT NULL AND number <= ? GROUP BY campaignId, day`,
    [await currentValue(db, 'uncounted-ledger-entries')],
  );
}

/** False if no line was left. */
async function countSomeLines(db: EntityManager, counts: ReadonlyMap<string, number>): Promise<boolean> {
  await lockLedger(db);
  const lines = await db.query<Count[]>(
    `SELECT campaignId, day FROM ledger_days WHERE isCounted = 0 LIMIT ${ROWS_PER_STATEMENT}`,
  );
  for (const { campaignId, day } of lines)
    await db.query(
      'UPDATE ledger_days SET charges = charges + ?, isCounted = 1 WHERE day = ? AND campaignId = ?',
      [counts.get(`${campaignId}/${day}`) ?? 0, day, campaignId],
    );
  return lines.length > 0;
}
