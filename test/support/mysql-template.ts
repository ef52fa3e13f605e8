// Migrating an emulated MySQL takes six times as long as copying the tables, so only a server's first stack does it.
import { createHash, randomInt } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './processes.ts';

const LOCK_WAIT_SECONDS = 3600;
/** Copied last, so a template that has it is whole. */
const LAST_TABLE = 'deployment_stores';

function templateName() {
  const folder = join(ROOT, 'dist/src/migrations');
  const hash = createHash('sha256');
  for (const file of readdirSync(folder).sort()) hash.update(readFileSync(join(folder, file)));
  return `template_${hash.digest('hex').slice(0, 12)}`;
}

async function tablesOf(mysql, database) {
  const [rows] = await mysql.query(
    'SELECT table_name AS name FROM information_schema.tables WHERE table_schema = ?',
    [database],
  );
  return rows.map(({ name }) => name);
}

/** The last table is left empty: it is the record of the other stores, which each stack makes afresh. */
async function copyTables(mysql, from, to) {
  const create = (table) => mysql.query('CREATE TABLE ?? LIKE ??', [`${to}.${table}`, `${from}.${table}`]);
  for (const table of (await tablesOf(mysql, from)).filter((name) => name !== LAST_TABLE)) {
    await create(table);
    await mysql.query('INSERT INTO ?? SELECT * FROM ??', [`${to}.${table}`, `${from}.${table}`]);
  }
  await mysql.query('UPDATE ?? SET id = ?', [`${to}.deployment`, randomInt(2 ** 47)]);
  await create(LAST_TABLE);
}

/** Calls `migrate` for an empty database, after copying the tables into it if an earlier call has made them. */
export async function migrateFromTemplate(mysql, database, migrate) {
  const template = templateName();
  await mysql.query('SELECT GET_LOCK(?, ?)', [template, LOCK_WAIT_SECONDS]);
  try {
    if (!(await tablesOf(mysql, template)).includes(LAST_TABLE)) {
      await migrate();
      await mysql.query('DROP DATABASE IF EXISTS ??', [template]);
      await mysql.query('CREATE DATABASE ??', [template]);
      return await copyTables(mysql, database, template);
    }
  } finally {
    await mysql.query('SELECT RELEASE_LOCK(?)', [template]);
  }
  await copyTables(mysql, template, database);
  return migrate();
}
