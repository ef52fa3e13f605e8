import { Injectable } from '@nestjs/common';
import { Entity, type EntityManager, IsNull } from 'typeorm';
import { Catalog, CatalogRow, Catalogs } from '#catalog';
import { MINUTE_MS } from '#core';
import type { Parameters, Session } from '#duckdb';
import { TextColumn, findAllIn } from '#sql';
import { ScratchSpace } from '#storage';
import { PARQUET_OPTIONS, lastingId, sameStoredEvent, scanParquet } from '../events/index.js';
import { ErasureGate } from '../privacy/index.js';

const AGREES = 'own_campaign_id IS NOT DISTINCT FROM campaign_id AND NOT lacks_user AND NOT lacks_session';

@Entity('shared_event_files')
export class SharedEventFileRow extends CatalogRow {
  @TextColumn(36) importId!: string;
}

/**
 * For each import, a file of the keys of those of its events that earlier imports had added. When the import that added
 * such an event is reverted, the event stays, and passes to one that shares it, its heir. An order then takes the heir's
 * campaign, which is the file's `own_campaign_id`, and loses the user and the session if the heir lacks them.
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
      `COPY (SELECT $importId AS import_id, ${lastingId('id')} AS id, type, campaign_id, at_ms, micros, own_campaign_id, lacks_user, lacks_session FROM ${source})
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
    const keys = 'heir VARCHAR, id VARCHAR, type VARCHAR, campaign_id VARCHAR, at_ms BIGINT, micros BIGINT';
    await session.query(`CREATE TEMP TABLE heirs (${keys})`);
    await session.query(`CREATE TEMP TABLE other_heirs (${keys}, lacks_user BOOLEAN, lacks_session BOOLEAN)`);
    using pinned = this.catalogs.pin();
    const paths = await pinned.paths(await this.catalogs.sql.run((db) => this.filesOf(db, importIds)));
    if (paths.length === 0) return;
    await session.query(
      // A key without a value fits any, and no event may find two heirs.
      `INSERT INTO heirs
       FROM (SELECT min(import_id), id, type, campaign_id, at_ms, micros FROM ${scanParquet('$paths')}
             WHERE ${AGREES} GROUP BY ALL)
       QUALIFY micros IS NULL OR bool_and(micros IS NOT NULL) OVER (PARTITION BY id, type, campaign_id, at_ms)`,
      { paths },
    );
    await session.query(
      `INSERT INTO other_heirs
       SELECT DISTINCT ON (id, type, at_ms, micros) import_id, id, type, own_campaign_id, at_ms, micros, lacks_user, lacks_session
       FROM ${scanParquet('$paths')} WHERE NOT (${AGREES}) ORDER BY lacks_user, lacks_session, import_id`,
      { paths },
    );
  }
}

/**
 * Follows a table of events in DuckDB's SQL, calls it `stored`, and takes the erasure gate's `$salt`. The heirs that
 * agree in everything come first. The others fit an order whichever campaign it has by now.
 */
export const WITH_HEIRS = `stored LEFT JOIN heirs ON ${sameStoredEvent('stored', 'heirs', lastingId)}
  LEFT JOIN other_heirs other ON ${lastingId('stored.id')} = other.id AND stored.type = other.type
    AND stored.at_ms = other.at_ms AND stored.micros IS NOT DISTINCT FROM other.micros`;
export const HEIR = 'coalesce(heirs.heir, other.heir)';

/** The columns of a stored event that change when it passes to its heir, with their new values. */
export const INHERITED = {
  import_id: HEIR,
  campaign_id: 'if(heirs.heir IS NULL, other.campaign_id, stored.campaign_id)',
  user_id: 'if(heirs.heir IS NULL AND other.lacks_user, NULL, stored.user_id)',
  session_id: 'if(heirs.heir IS NULL AND other.lacks_session, NULL, stored.session_id)',
};
