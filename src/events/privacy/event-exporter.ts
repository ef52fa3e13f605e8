import { Injectable } from '@nestjs/common';
import { IsNull } from 'typeorm';
import { Catalogs } from '#catalog';
import { chunk } from '#core';
import { DuckDb } from '#duckdb';
import { Sql } from '#sql';
import { SHOWN_COLUMNS, type ShownRow, scanEvents, showEvent } from '../fields/index.js';
import { FILES_AT_ONCE } from '../files/file-queries.js';
import { EventFileRow } from '../files/file-rows.js';
import { UserEvents } from './user-events.js';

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
    const { events, holding } = await this.duckDb.run('report', signal, async (session) => {
      const found = await UserEvents.search(session, this.catalogs, files, [userId]);
      return { events: found, holding: await found.holding(session, files) };
    });
    for (const some of chunk(holding, FILES_AT_ONCE)) {
      using pinned = this.catalogs.pin();
      const paths = await pinned.paths(some);
      const rows = await this.duckDb.run('report', signal, (session) =>
        session.query<ShownRow>(
          `SELECT ${SHOWN_COLUMNS} FROM ${scanEvents('$paths')} WHERE ${events.condition} ORDER BY at_ms`,
          { ...events.parameters, paths },
        ),
      );
      yield* rows.map(showEvent);
    }
  }
}
