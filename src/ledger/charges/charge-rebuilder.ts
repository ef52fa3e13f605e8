import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { IsNull } from 'typeorm';
import { Catalogs, assertIntact } from '#catalog';
import { chunk } from '#core';
import { DuckDb, type Session } from '#duckdb';
import { type Lease, Log, TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { FILES_AT_ONCE, dayOf, liveFiles, scanParquet } from '../../events/index.js';
import { ChargeCatalog } from './charge-catalog.js';
import { type ChargeFile, ChargeFileRow, chargeFilesSince, overlaps } from './charge-file.js';
import { ChargeStore } from './charge-store.js';
import { type ChargeAmendment, loadCharges } from './event-charges.js';

/**
 * Writes a charge file that was given up again, from the event files, so that its ids stay charged once and can be
 * reversed. It books nothing: the daily totals have had that money since the file was first written.
 */
@Injectable()
export class ChargeRebuilder implements OnApplicationBootstrap {
  amend: ChargeAmendment | undefined;

  constructor(
    private readonly store: ChargeStore,
    private readonly catalog: ChargeCatalog,
    private readonly catalogs: Catalogs,
    private readonly duckDb: DuckDb,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.upkeep({ name: 'rebuild-ledger', rounds: 4 }, async (lease) => {
      const givenUp = { retiredAt: IsNull(), isGivenUp: true };
      for (const file of await this.sql.run((db) => db.findBy(ChargeFileRow, givenUp)))
        await this.rebuild(file, lease);
    });
  }

  private async rebuild(lost: ChargeFile, lease: Lease): Promise<void> {
    const file = await this.duckDb.run('compaction', lease.signal, async (session) => {
      if (!(await this.gatherCharges(session, lost))) return undefined;
      await this.dropKeptCharges(session, lost);
      return this.store.write(session, 'rebuilt', { fromHash: lost.fromHash, toHash: lost.toHash });
    });
    const outputs = file === undefined ? [] : [file];
    await this.catalog.commitOrDiscard(outputs, () =>
      lease.commit((db) => this.catalog.replace(db, [lost], outputs)),
    );
    this.log.info({ key: lost.key, had: lost.charges, found: file?.charges ?? 0 }, 'rebuilt a ledger file');
  }

  /** Fills the table `rebuilt` with all charges of the file's time and hashes. False if there are no event files. */
  private async gatherCharges(session: Session, lost: ChargeFile): Promise<boolean> {
    const { firstAt, lastAt, fromHash, toHash, lastBatch } = lost;
    // A spend is filed under the time when it happened, which may be any time before it was accepted.
    const days = { first: Number.MIN_SAFE_INTEGER, last: dayOf(lastAt) + 1 };
    const files = await this.sql.run((db) => liveFiles(db, days));
    assertIntact(files);
    for (const [index, some] of chunk(files, FILES_AT_ONCE).entries()) {
      using pinned = this.catalogs.pin();
      const paths = await pinned.paths(some);
      await loadCharges(session, paths, lastBatch, `accepted_ms BETWEEN ${firstAt} AND ${lastAt}`);
      await this.amend?.(session, paths);
      await session.query(
        `${index === 0 ? 'CREATE TEMP TABLE rebuilt AS' : 'INSERT INTO rebuilt'}
         FROM charges WHERE hash >= $fromHash AND hash < $toHash`,
        { fromHash, toHash },
      );
    }
    return files.length > 0;
  }

  /** This only saves room. A charge that ends up in two files, as one that the ledger has yet to read does, counts once. */
  private async dropKeptCharges(session: Session, lost: ChargeFile): Promise<void> {
    const others = (await this.sql.run((db) => chargeFilesSince(db, lost.firstAt))).filter(
      (file) => file.damagedAt === null && file.firstAt <= lost.lastAt && overlaps(file, lost),
    );
    for (const some of chunk(others, FILES_AT_ONCE)) {
      using pinned = this.catalogs.pin();
      await session.query(
        `DELETE FROM rebuilt USING ${scanParquet('$paths')} kept
         WHERE rebuilt.hash = kept.hash AND rebuilt.charge = kept.charge`,
        { paths: await pinned.paths(some) },
      );
    }
  }
}
