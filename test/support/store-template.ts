import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import Database from 'better-sqlite3';
import { eventually } from './eventually.ts';
import { MYSQL_URL } from './optional-inputs.ts';
import { ROOT } from './processes.ts';

/** Each build empties `dist`, so no template outlives the code that migrated it. */
const TEMPLATES = join(ROOT, 'dist/test-templates');
/** Long enough for another stack to migrate an emulated MySQL. */
const LOCK_WAIT_MS = 600_000;

/** A copy of stores that have just been migrated. To start from it costs a tenth of running `endcap migrate`. */
export class StoreTemplate {
  #name;
  #mysql;

  /** `mysql` is a connection whose current database is the stack's, or undefined on SQLite. */
  constructor({ s3, mysql }) {
    // The migration makes tables for the current month.
    const month = new Date().toISOString().slice(0, 7);
    const hash = createHash('sha256').update(JSON.stringify([ROOT, s3, MYSQL_URL, month]));
    this.#name = `template_${hash.digest('hex').slice(0, 12)}`;
    this.#mysql = mysql;
  }

  /** Fills `folder` and the database from the template. The first caller makes it, by calling `migrate` on them. */
  async fill(folder, migrate) {
    mkdirSync(TEMPLATES, { recursive: true });
    // SQLite's lock holds between processes, and ends with one that is killed.
    const lock = new Database(`${this.#folder}.lock`, { timeout: 0 });
    try {
      await eventually(() => lock.exec('BEGIN EXCLUSIVE'), LOCK_WAIT_MS);
      if (!existsSync(this.#folder)) {
        await migrate();
        return await this.#save(folder);
      }
    } finally {
      lock.close();
    }
    cpSync(this.#folder, folder, { recursive: true });
    if (this.#mysql) await this.#copyTables(this.#name, await this.#currentDatabase());
  }

  get #folder() {
    return join(TEMPLATES, this.#name);
  }

  /** The folder gets its name last, so a template that has one is whole. */
  async #save(folder) {
    if (this.#mysql) {
      await this.#mysql.query('DROP DATABASE IF EXISTS ??', [this.#name]);
      await this.#mysql.query('CREATE DATABASE ??', [this.#name]);
      await this.#copyTables(await this.#currentDatabase(), this.#name);
    }
    const draft = `${this.#folder}.draft`;
    rmSync(draft, { recursive: true, force: true });
    // Each stack's stand-ins choose their own ports and access key.
    cpSync(folder, draft, { recursive: true, filter: (path) => basename(path) !== 'identity.json' });
    renameSync(draft, this.#folder);
  }

  async #currentDatabase() {
    const [[{ name }]] = await this.#mysql.query('SELECT DATABASE() AS name');
    return name;
  }

  async #copyTables(from, to) {
    const [rows] = await this.#mysql.query('SHOW TABLES FROM ??', [from]);
    for (const table of rows.flatMap(Object.values)) {
      const names = [`${to}.${table}`, `${from}.${table}`];
      await this.#mysql.query('CREATE TABLE ?? LIKE ??', names);
      await this.#mysql.query('INSERT INTO ?? SELECT * FROM ??', names);
    }
  }
}
