import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { type DataFolder, StartupError } from '#runtime';
import type { Sql } from '#sql';
import { JOURNAL_FILE } from '../../budget/index.js';
import { isOwnUnmarkedJournal } from '../../migrations/index.js';
import type { Deployment } from './mismatch.js';

const MARK_FILE = 'deployment';

/** Marks the folder as the deployment's, unless its journal would charge another's spend to this one's budgets. */
export async function markDataFolder(folder: DataFolder, sql: Sql, deployment: Deployment): Promise<void> {
  const mark = dataFolderMark(folder.root);
  if (mark === deployment.id) return;
  if (await isForeignJournal(folder.path(JOURNAL_FILE), mark, sql, deployment)) {
    throw new StartupError(
      `ENDCAP_DATA_DIR: the data folder ${folder.root} holds the spend journal of a deployment with another database. Start it with that deployment's settings, so that its spend is reported, and give this instance an empty folder.`,
    );
  }
  const markFile = folder.path(MARK_FILE);
  writeFileSync(`${markFile}.new`, `${deployment.id}\n`, { flush: true });
  renameSync(`${markFile}.new`, markFile);
}

export function dataFolderMark(root: string): string | undefined {
  const markFile = join(root, MARK_FILE);
  return existsSync(markFile) ? readFileSync(markFile, 'utf8').trim() : undefined;
}

/** Whether a journal holds another deployment's spend. `mark` is that of the journal's data folder. */
export async function isForeignJournal(
  path: string,
  mark: string | undefined,
  sql: Sql,
  { id, stores }: Deployment,
): Promise<boolean> {
  if (mark === id) return false;
  const budgetIds = budgetsInJournal(path);
  if (budgetIds.length === 0) return false;
  return mark !== undefined || !(await isOwnUnmarkedJournal(sql, stores, budgetIds));
}

function budgetsInJournal(path: string): string[] {
  if (!existsSync(path)) return [];
  const journal = new Database(path);
  try {
    if (journal.pragma('user_version', { simple: true }) === 0) return [];
    // The first column, which the formats name differently.
    return journal.prepare('SELECT * FROM accounts').pluck().all() as string[];
  } finally {
    journal.close();
  }
}
