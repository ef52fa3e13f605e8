import { hash } from 'node:crypto';
import { StartupError, pause } from '#runtime';
import type { Sql } from '#sql';
import { EARLIER_HEARTBEAT_TABLES, earlierSilenceMs } from '../../migrations/index.js';
import { listTables } from '../marks/sql-tables.js';
import { UNFINISHED_RESTORE_TABLE } from '../marks/unfinished-restore.js';

/** The tables that running processes keep writing to: an API instance to `journals`, a worker to `leases`, and a restore to its own. */
export const HEARTBEAT_TABLES = ['journals', 'leases', ...EARLIER_HEARTBEAT_TABLES, UNFINISHED_RESTORE_TABLE];

const SILENCE_MS = 3000;

/** Tells whether any process has used the database since a moment, on whichever machine it runs. */
export class Heartbeats {
  private constructor(
    private readonly sql: Sql,
    private readonly first: ReadonlyMap<string, string>,
  ) {}

  static async watch(sql: Sql): Promise<Heartbeats> {
    return new Heartbeats(sql, await readHeartbeats(sql));
  }

  /** Waits for as long as a running process could be silent. */
  async awaitSilence(): Promise<void> {
    if (this.first.size === 0) return;
    await pause(earlierSilenceMs(await listTables(this.sql)) ?? SILENCE_MS);
    await this.assertSilent();
  }

  async assertSilent(): Promise<void> {
    const now = await readHeartbeats(this.sql);
    const changed = HEARTBEAT_TABLES.find((table) => now.get(table) !== this.first.get(table));
    if (changed === undefined) return;
    throw new StartupError(
      changed === UNFINISHED_RESTORE_TABLE
        ? 'Another restore into this database is running.'
        : 'The deployment is running: an instance has just written to its database. Stop every API instance and worker first.',
    );
  }
}

/** A digest of each of the tables that has rows. */
async function readHeartbeats(sql: Sql): Promise<Map<string, string>> {
  const present = await listTables(sql);
  const digests = new Map<string, string>();
  for (const table of HEARTBEAT_TABLES.filter((name) => present.includes(name))) {
    const rows = await sql.run((db) => db.query<unknown[]>(`SELECT * FROM ${table} ORDER BY 1`));
    if (rows.length > 0) digests.set(table, hash('sha256', JSON.stringify(rows)));
  }
  return digests;
}
