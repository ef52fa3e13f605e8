import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { type EntityManager, IsNull, MoreThan } from 'typeorm';
import { Catalogs } from '#catalog';
import { Clock, HOUR_MS } from '#core';
import { DuckDb, type Parameters, type Session, type Workload } from '#duckdb';
import { Leases, Log, Metrics, TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { scanParquet } from '../../events/index.js';
import { lastBatch, lockLedger } from '../books/ledger-counters.js';
import { Bookkeeper } from '../books/bookkeeper.js';
import { type CursorName, advanceCursor, cursorPosition } from '../books/cursors.js';
import { correctionOf, withCorrections } from '../books/entries.js';
import { type Charge, RECENT_WINDOW_MS, REPEAT_WINDOW_MS, uncreditedRepeats } from './charge.js';
import {
  ALL_HASHES,
  type ChargeFile,
  ChargeFileRow,
  chargeFilesSince,
  countCharges,
  overlaps,
  splitRange,
} from './charge-file.js';
import { CHARGE_FIELDS } from './charge-store.js';

/** A search rests this many times as long as it ran, so it is frequent while it is cheap. */
const REST_FACTOR = 10;
/** A search of few charges was slow only because it waited for the processor, and has earned no long rest. */
const MIN_CHARGES_PER_REST_MS = 100;
/** Leaves time for a search of some hours to end within a day of the last. */
const MAX_REST_MS = 12 * HOUR_MS;
/** One statement hashes at most about this many new charges, and reads at most about that many of all. */
const SLICE = { newCharges: 4_000_000, charges: 64_000_000 };
const HASHES_PER_TRANSACTION = 500;

interface Search {
  readonly cursor: CursorName;
  readonly windowMs: number;
  readonly workload: Workload;
  /** Days close behind its cursor, so it does not pass a damaged file, which may hide a repeat. */
  readonly needsEveryFile?: boolean;
}

const SEARCHES: readonly Search[] = [
  { cursor: 'recent-repeats', windowMs: RECENT_WINDOW_MS, workload: 'ledger' },
  { cursor: 'repeats', windowMs: REPEAT_WINDOW_MS, workload: 'compaction', needsEveryFile: true },
];

/** Credits the charges whose id had been charged already. Searching twice changes nothing. */
@Injectable()
export class RepeatFinder implements OnApplicationBootstrap {
  private readonly credited: Counter;

  constructor(
    private readonly books: Bookkeeper,
    private readonly duckDb: DuckDb,
    private readonly catalogs: Catalogs,
    private readonly sql: Sql,
    private readonly leases: Leases,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    this.credited = metrics.counter(
      'repeats_credited_total',
      'Charges given back because their id had been charged.',
    );
  }

  onApplicationBootstrap(): void {
    for (const search of SEARCHES)
      this.tasks.onWorkers({ name: `find-${search.cursor}`, intervalMs: 1000 }, (signal) =>
        this.runIfDue(search, signal),
      );
  }

  private async runIfDue(search: Search, signal: AbortSignal): Promise<void> {
    const through = await this.sql.run(lastBatch);
    const after = await this.sql.run((db) => cursorPosition(db, search.cursor));
    if (after >= through) return;
    await using lease = await this.leases.take(`find-${search.cursor}`, { signal });
    if (lease === undefined) return;
    const startedAt = this.clock.monotonic();
    const files = await this.sql.run((db) => filesAround(db, after, search.windowMs));
    const intact = files.filter(({ damagedAt }) => damagedAt === null);
    await this.creditRepeats(intact, after, search.workload, lease.signal);
    const [ms, charges] = [Math.round(this.clock.monotonic() - startedAt), countCharges(intact)];
    if (intact.length === files.length || !search.needsEveryFile)
      await lease.commit((db) => advanceCursor(db, search.cursor, through));
    await lease.release(Math.min(MAX_REST_MS, REST_FACTOR * ms, charges / MIN_CHARGES_PER_REST_MS));
    if (ms >= 1000) this.log.info({ search: search.cursor, charges, ms }, 'searched the ledger for repeats');
  }

  /** Compares the charges of the batches after `after` with all the others in the files. */
  private async creditRepeats(
    files: readonly ChargeFile[],
    after: number,
    workload: Workload,
    signal: AbortSignal,
  ): Promise<void> {
    const isNew = (file: ChargeFile): boolean => file.lastBatch > after;
    const load = Math.max(
      1,
      countCharges(files.filter(isNew)) / SLICE.newCharges,
      countCharges(files) / SLICE.charges,
    );
    for (const range of splitRange(ALL_HASHES, 2 ** Math.ceil(Math.log2(load)))) {
      const inRange = files.filter((file) => overlaps(file, range));
      if (!inRange.some(isNew)) continue;
      using pinned = this.catalogs.pin();
      const all = await pinned.paths(inRange);
      const added = await pinned.paths(inRange.filter(isNew));
      await this.duckDb.run(workload, signal, (session) =>
        this.creditInSlice(session, { all, added, after, ...range }),
      );
    }
  }

  private async creditInSlice(session: Session, parameters: Parameters): Promise<void> {
    const inRange = 'hash >= $fromHash AND hash < $toHash';
    // Nearly always no hash comes twice, and this reads that one column.
    const [repeated] = await session.query<{ Count: bigint }>(
      `CREATE TEMP TABLE repeated AS
       SELECT hash, (row_number() OVER () - 1) // ${HASHES_PER_TRANSACTION} AS page FROM (
         SELECT hash FROM ${scanParquet('$all')}
         WHERE ${inRange} AND hash IN (SELECT hash FROM ${scanParquet('$added')} WHERE batch > $after AND ${inRange})
         GROUP BY hash HAVING count(*) > 1)`,
      parameters,
    );
    const pages = Math.ceil(Number(repeated?.Count) / HASHES_PER_TRANSACTION);
    if (pages === 0) return;
    await session.query(
      `CREATE TEMP TABLE matches AS FROM ${scanParquet('$all')} JOIN repeated USING (hash) ORDER BY page`,
      parameters,
    );
    for (let page = 0; page < pages; page++) {
      const charges = await session.query<Charge>(`SELECT ${CHARGE_FIELDS} FROM matches WHERE page = $page`, {
        page,
      });
      const credited = await this.sql.transaction(async (db) => {
        await lockLedger(db);
        const repeats = uncreditedRepeats(await withCorrections(db, charges));
        await this.books.bookEntries(
          db,
          repeats.map((charge) => correctionOf(charge, 'repeat', charge)),
        );
        return repeats.length;
      });
      this.credited.inc(credited);
    }
  }
}

/** The files that hold the batches after `after`, or charges from up to `windowMs` before those. */
async function filesAround(db: EntityManager, after: number, windowMs: number): Promise<ChargeFile[]> {
  const earliest = await db.findOne(ChargeFileRow, {
    where: { retiredAt: IsNull(), lastBatch: MoreThan(after) },
    order: { firstAt: 'ASC' },
  });
  return earliest === null ? [] : chargeFilesSince(db, earliest.firstAt - windowMs);
}
