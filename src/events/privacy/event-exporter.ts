import { Injectable } from '@nestjs/common';
import { IsNull } from 'typeorm';
import { Catalogs } from '#catalog';
import { chunk, formatInstant, formatMoney } from '#core';
import { DuckDb } from '#duckdb';
import { Sql } from '#sql';
import { FILES_AT_ONCE } from '../files/file-queries.js';
import { EventFileRow } from '../files/file-rows.js';
import { scanParquet } from '../files/layout.js';

interface ExportedRow {
  readonly at: number;
  readonly value: bigint | null;
}

@Injectable()
export class EventExporter {
  constructor(
    private readonly duckDb: DuckDb,
    private readonly catalogs: Catalogs,
    private readonly sql: Sql,
  ) {}

  /** All of a user's stored events, of every type, oldest day first. */
  async *read(userId: string, signal: AbortSignal): AsyncGenerator<object> {
    const files = await this.sql.run((db) =>
      db.find(EventFileRow, { where: { retiredIn: IsNull() }, order: { firstAt: 'ASC' } }),
    );
    for (const some of chunk(files, FILES_AT_ONCE)) {
      using pinned = this.catalogs.pin();
      const paths = await pinned.paths(some);
      const rows = await this.duckDb.run('report', signal, (session) =>
        session.query<ExportedRow>(
          `SELECT id, at_ms::DOUBLE AS "at", type, user_id AS userId, session_id AS sessionId, domain, url, category, device,
                  campaign_id AS campaignId, micros AS value
           FROM ${scanParquet('$paths')} WHERE user_id = $userId ORDER BY at_ms`,
          { paths, userId },
        ),
      );
      for (const row of rows) {
        const event = {
          ...row,
          at: formatInstant(row.at),
          value: row.value === null ? null : formatMoney(row.value),
        };
        yield Object.fromEntries(Object.entries(event).filter(([, value]) => value !== null));
      }
    }
  }
}
