import { Injectable } from '@nestjs/common';
import { Catalogs, DamagedFileError } from '#catalog';
import { DuckDb, type Session } from '#duckdb';
import { Sql } from '#sql';
import { ScratchSpace } from '#storage';
import { PARQUET_OPTIONS, scanParquet } from '../../events/index.js';
import { type Charge, REPEAT_WINDOW_MS } from './charge.js';
import { ChargeCatalog } from './charge-catalog.js';
import { type ChargeFile, type HashRange, chargeFilesSince, hashOf } from './charge-file.js';

/** Small row groups let a look-up read little of a file. */
const ROW_GROUP_SIZE = 32_768;

/** The columns of a charge file, under the names of `Charge`. */
export const CHARGE_FIELDS = `charge, campaign_id AS campaignId, spend_id AS spendId, micros, accepted_ms::DOUBLE AS acceptedAt,
  at_ms::DOUBLE AS "at", day, dimensions, window_ms::DOUBLE AS windowMs, if(credited, 'repeat', NULL) AS correction`;

export interface FoundCharges {
  readonly charges: readonly Charge[];
  /** Files that may hold more of them, and cannot be read. */
  readonly damaged: readonly ChargeFile[];
}

/** Writes and searches the files of charges. */
@Injectable()
export class ChargeStore {
  constructor(
    private readonly catalog: ChargeCatalog,
    private readonly duckDb: DuckDb,
    private readonly catalogs: Catalogs,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
  ) {}

  /** Stores the rows of a session's table that lie in the range. Undefined if there are none. The caller lists the file in SQL. */
  async write(session: Session, table: string, range: HashRange): Promise<ChargeFile | undefined> {
    const rows = `${table} WHERE hash >= $fromHash AND hash < $toHash`;
    const [figures] = await session.query<Pick<ChargeFile, 'charges' | 'firstAt' | 'lastAt' | 'lastBatch'>>(
      `SELECT count(*)::DOUBLE AS charges, min(accepted_ms)::DOUBLE AS firstAt, max(accepted_ms)::DOUBLE AS lastAt,
              max(batch)::DOUBLE AS lastBatch FROM ${rows}`,
      { ...range },
    );
    if (!figures?.charges) return undefined;
    await using folder = await this.scratch.folder();
    const path = folder.path('charges');
    await session.query(
      `COPY (FROM ${rows} ORDER BY hash) TO $path (${PARQUET_OPTIONS}, PRESERVE_ORDER true, ROW_GROUP_SIZE ${ROW_GROUP_SIZE})`,
      { ...range, path },
    );
    return { ...(await this.catalog.store(path, 'parquet')), ...figures, ...range, isGivenUp: false };
  }

  /** Finds the charges of these spends in the 35 days before `nowMs`, without the corrections that SQL has. */
  async find(
    campaignId: string,
    spendIds: readonly string[],
    nowMs: number,
    signal: AbortSignal,
  ): Promise<FoundCharges> {
    const hashes = spendIds.map((spendId) => hashOf({ campaignId, spendId }));
    const recent = await this.sql.run((db) => chargeFilesSince(db, nowMs - REPEAT_WINDOW_MS));
    const { intact = [], damaged = [] } = Object.groupBy(
      recent.filter(({ fromHash, toHash }) => hashes.some((hash) => hash >= fromHash && hash < toHash)),
      ({ damagedAt }) => (damagedAt === null ? 'intact' : 'damaged'),
    );
    try {
      return { charges: await this.search(intact, { campaignId, spendIds, hashes }, signal), damaged };
    } catch (error) {
      if (!(error instanceof DamagedFileError)) throw error;
      // The file is listed as damaged by now.
      return this.find(campaignId, spendIds, nowMs, signal);
    }
  }

  private async search(
    files: readonly ChargeFile[],
    {
      campaignId,
      spendIds,
      hashes,
    }: { campaignId: string; spendIds: readonly string[]; hashes: readonly number[] },
    signal: AbortSignal,
  ): Promise<Charge[]> {
    if (files.length === 0) return [];
    using pinned = this.catalogs.pin();
    const paths = await pinned.paths(files);
    // The hashes are our own numbers. As literals, they let DuckDB skip row groups.
    return await this.duckDb.run('lookup', signal, (session) =>
      session.query<Charge>(
        `SELECT ${CHARGE_FIELDS} FROM ${scanParquet('$paths')}
         WHERE hash IN (${hashes.join(', ')}) AND campaign_id = $campaignId AND list_contains($spendIds, spend_id)`,
        { paths, campaignId, spendIds },
      ),
    );
  }
}
