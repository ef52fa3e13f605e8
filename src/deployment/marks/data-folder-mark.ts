import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { type DataFolder, StartupError } from '#runtime';
import type { Sql } from '#sql';
import type { Deployment } from './mismatch.js';
import { UNMARKED_FOLDERS, judgeContents } from './records.js';
import { EMPTY, type Sample } from './store.js';

const MARK_FILE = 'deployment';
export const JOURNAL_FILE = 'journal.sqlite';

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

/** `mark` is that of the journal's data folder. A journal that has never had a spend is no deployment's. */
export async function isForeignJournal(
  path: string,
  mark: string | undefined,
  sql: Sql,
  { id, stores }: Deployment,
): Promise<boolean> {
  if (mark === id) return false;
  const sample = sampleJournal(path);
  if (sample.isEmpty) return false;
  // Only version 0.1.0 left a journal without a mark.
  return (
    mark !== undefined || !stores.has(UNMARKED_FOLDERS) || (await judgeContents(sql, sample)) !== 'known'
  );
}

function sampleJournal(path: string): Sample {
  if (!existsSync(path)) return EMPTY;
  const journal = new Database(path);
  try {
    if (journal.pragma('user_version', { simple: true }) === 0) return EMPTY;
    const campaignIds = journal.prepare('SELECT campaignId FROM accounts').pluck().all() as string[];
    return { isEmpty: campaignIds.length === 0, campaignIds };
  } finally {
    journal.close();
  }
}
