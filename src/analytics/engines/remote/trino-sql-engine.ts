import { countEvents } from '../../../events/index.js';
import type { PanelName } from '../../panels/panel-query.js';
import type { Figures } from '../../panels/panel-results.js';
import { type EngineName, type PanelRun, RemoteEngine } from '../panel-engine.js';
import type { EventTable } from './event-table.js';
import { matchingEvents } from './events-sql.js';
import { PANEL_SQL } from './panel-sql.js';
import type { SqlClient } from './sql-client.js';

/** Answers a panel with one statement in Trino's SQL, on Trino or Athena, over the event files themselves. */
export class TrinoSqlEngine extends RemoteEngine {
  constructor(
    readonly name: EngineName,
    private readonly client: SqlClient,
    private readonly table: EventTable,
  ) {
    super();
  }

  async compute({ query, files, signal, onProgress }: PanelRun): Promise<Figures<PanelName>> {
    const panel = await PANEL_SQL[query.panel](query);
    if (files.length === 0) return panel.read([]);

    await using selection = await this.table.select(files, signal);
    const { sql: events, parameters } = matchingEvents(query, 'event_files');
    const sql = `WITH event_files AS (${selection.sql}), events AS (${events}), figures AS (${panel.sql})
      SELECT * FROM (SELECT count(*) AS rows_found FROM event_files) LEFT JOIN figures ON true ORDER BY position`;
    const rows = await this.client.run({ sql, parameters }, signal, onProgress);

    // An engine passes over a file that it does not find, and its figures would just be lower.
    const [found, expected] = [Number(rows[0]?.rows_found), countEvents(files)];
    if (found !== expected) {
      throw new Error(
        `The query engine found ${found} of ${expected} events. Check that it reads the same file storage as Endcap`,
      );
    }
    return panel.read(rows.filter(({ position }) => position !== null));
  }
}
