import { Injectable } from '@nestjs/common';
import { Entity, type EntityManager, IsNull } from 'typeorm';
import { Catalog, CatalogRow, Catalogs } from '#catalog';
import { MINUTE_MS } from '#core';
import type { Parameters, Session } from '#duckdb';
import { TextColumn, findAllIn } from '#sql';
import { ScratchSpace } from '#storage';
import { PARQUET_OPTIONS, lastingId, sameStoredEvent, scanParquet } from '../events/index.js';
import { ErasureGate } from '../privacy/index.js';

@Entity('shared_event_files')
export class SharedEventFileRow extends CatalogRow {
  @TextColumn(36) importId!: string;
}

/**
 * For each import, a file of the keys of those of its events that earlier imports had added. When the import that added
 * such an event is reverted, the event stays, and passes to one that shares it, its heir. An order then takes the heir's
 * campaign, which is the file's `own_campaign_id`.
 *
 * An event's id may contain a user's. So the files hold lasting ids, which name nobody, and which no erasure changes.
 */
@Injectable()
export class SharedEventCatalog extends Catalog<SharedEventFileRow> {
  readonly entity = SharedEventFileRow;
  readonly folder = 'shared-events';
  /** Only reverts read the files, and they run one at a time. */
  protected readonly graceMs = MINUTE_MS;

  constructor(
    catalogs: Catalogs,
    private readonly gate: ErasureGate,
    private readonly scratch: ScratchSpace,
  ) {
    super(catalogs);
  }

  /** Stores the keys of the events in `source`, a table or a table function. The file counts once `add` has listed it. */
  async save(
    session: Session,
    importId: string,
    source: string,
    parameters?: Parameters,
  ): Promise<SharedEventFileRow> {
    await using folder = await this.scratch.folder();
    const output = folder.path('shared');
    await session.query(
      `COPY (SELECT $importId AS import_id, ${lastingId('id')} AS id, type, campaign_id, at_ms, micros, own_campaign_id FROM ${source})
       TO $output (${PARQUET_OPTIONS})`,
      { ...parameters, importId, output, salt: await this.gate.salt() },
    );
    return { ...(await this.store(output, 'parquet')), importId };
  }

  filesOf(db: EntityManager, importIds: readonly string[]): Promise<SharedEventFileRow[]> {
    return findAllIn(db, SharedEventFileRow, 'importId', importIds, { retiredAt: IsNull() });
  }

  /** Makes the tables that `WITH_HEIRS` reads, from the events that any of the imports share. */
  async loadHeirs(session: Session, importIds: readonly string[]): Promise<void> {
    for (const table of ['heirs', 'other_heirs'])
      await session.query(
        `CREATE TEMP TABLE ${table} (heir VARCHAR, id VARCHAR, type VARCHAR, campaign_id VARCHAR, at_ms BIGINT, micros BIGINT)`,
      );
    using pinned = this.catalogs.pin();
    const paths = await pinned.paths(await this.catalogs.sql.run((db) => this.filesOf(db, importIds)));
    if (paths.length === 0) return;
    await session.query(
      // A key without a value fits any, and no event may find two heirs.
      `INSERT INTO heirs
       FROM (SELECT min(import_id), id, type, campaign_id, at_ms, micros FROM ${scanParquet('$paths')}
             WHERE own_campaign_id IS NOT DISTINCT FROM campaign_id GROUP BY ALL)
       QUALIFY micros IS NULL OR bool_and(micros IS NOT NULL) OVER (PARTITION BY id, type, campaign_id, at_ms)`,
      { paths },
    );
    await session.query(
      `INSERT INTO other_heirs
       SELECT min(import_id), id, type, arg_min_null(own_campaign_id, import_id), at_ms, micros FROM ${scanParquet('$paths')}
       WHERE own_campaign_id IS DISTINCT FROM campaign_id GROUP BY ALL`,
      { paths },
    );
  }
}

/**
 * Follows a table of events in DuckDB's SQL, calls it `stored`, and takes the erasure gate's `$salt`. The heirs that
 * agree on the campaign come first. The others fit an order whichever campaign it has by now.
 */
export const WITH_HEIRS = `stored LEFT JOIN heirs ON ${sameStoredEvent('stored', 'heirs', lastingId)}
  LEFT JOIN other_heirs other ON ${lastingId('stored.id')} = other.id AND stored.type = other.type
    AND stored.at_ms = other.at_ms AND stored.micros IS NOT DISTINCT FROM other.micros`;
export const HEIR = 'coalesce(heirs.heir, other.heir)';
export const HEIRS_CAMPAIGN = 'if(heirs.heir IS NULL, other.campaign_id, stored.campaign_id)';
