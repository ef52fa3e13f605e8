import type { Sql } from '#sql';

/** The tables that the database has now, whichever release or program made them. */
export async function listTables(sql: Sql): Promise<string[]> {
  const statement = sql.isMysql
    ? 'SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE()'
    : "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'";
  const rows = await sql.run((db) => db.query<{ name: string }[]>(statement));
  return rows.map(({ name }) => name).sort();
}
