import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import { type DataFolder, StartupError } from '#runtime';
import type { Sql } from '#sql';
import type { Deployment } from './mismatch.js';
import { judgeContents } from './records.js';
import { EMPTY, type Sample } from './store.js';

const MARK_FILE = 'deployment';
const JOURNAL_FILE = 'journal.sqlite';
/** A deployment has this row if it began on version 0.1.0, which marked no data folder. */
const UNMARKED_FOLDERS = 'data-folders';

/** Marks the folder as the deployment's, unless its journal would charge another's spend to this one's budgets. */
export async function markDataFolder(folder: DataFolder, sql: Sql, deployment: Deployment): Promise<void> {
  const markFile = folder.path(MARK_FILE);
  const mark = existsSync(markFile) ? readFileSync(markFile, 'utf8').trim() : undefined;
  if (mark === deployment.id) return;
  const journal = folder.path(JOURNAL_FILE);
  if (existsSync(journal) && (mark !== undefined || !(await fitsDeployment(journal, sql, deployment)))) {
    throw new StartupError(
      `ENDCAP_DATA_DIR: the data folder ${folder.root} holds the spend journal of a deployment with another database. Start it with that deployment's settings, so that its spend is reported, and give this instance an empty folder.`,
    );
  }
  writeFileSync(`${markFile}.new`, `${deployment.id}\n`, { flush: true });
  renameSync(`${markFile}.new`, markFile);
}

async function fitsDeployment(unmarkedJournal: string, sql: Sql, { stores }: Deployment): Promise<boolean> {
  const contents = await judgeContents(sql, sampleJournal(unmarkedJournal));
  return contents === 'empty' || (contents === 'known' && stores.has(UNMARKED_FOLDERS));
}

/** Only version 0.1.0 left a journal without a mark, so this reads its format alone. */
function sampleJournal(path: string): Sample {
  const journal = new Database(path);
  try {
    if (journal.pragma('user_version', { simple: true }) !== 1) return EMPTY;
    const campaignIds = journal.prepare('SELECT campaignId FROM accounts').pluck().all() as string[];
    return { isEmpty: campaignIds.length === 0, campaignIds };
  } finally {
    journal.close();
  }
}
