import { createReadStream, existsSync, realpathSync } from 'node:fs';
import { copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Clock } from '#core';
import { StartupError } from '#runtime';
import type { Sql } from '#sql';
import { type BudgetHolding, JOURNAL_FILE, judgeJournal, summarizeJournal } from '../../budget/index.js';
import { upgradeJournal } from '../../migrations/index.js';
import { dataFolderMark, isForeignJournal } from '../marks/data-folder-mark.js';
import type { Deployment } from '../marks/mismatch.js';
import type { ExportWriter } from './export-writer.js';
import { lockDataFolder } from './stopped-stores.js';

/** Answers the folders whose journals an export reads: those named, and the command's own if it is the deployment's. */
export function lockJournalFolders(own: string, named: readonly string[], { id }: Deployment): string[] {
  const hasJournal = (root: string): boolean => existsSync(join(root, JOURNAL_FILE));
  const wrong = named.find((root) => !hasJournal(root));
  if (wrong !== undefined)
    throw new StartupError(
      `--data-dir: ${wrong} is not the data folder of an instance: it has no ${JOURNAL_FILE}.`,
    );
  const isOurs = hasJournal(own) && (dataFolderMark(own) ?? id) === id;
  const roots = new Map([...named, ...(isOurs ? [own] : [])].map((root) => [realpathSync(root), root]));
  return [...roots.values()].map((root) => lockDataFolder(root, 'serve').root);
}

/** Adds the journals that have spend or leases left to report, and answers their writers. `holdings` are those of all budgets. */
export async function exportJournals(
  roots: readonly string[],
  holdings: readonly BudgetHolding[],
  { sql, deployment }: { readonly sql: Sql; readonly deployment: Deployment },
  writer: ExportWriter,
  clock: Clock,
): Promise<Set<string>> {
  const exported = new Set<string>();
  for (const root of roots) {
    // Opening a journal writes to it, so only a copy is opened. After a crash, its last commits are in the log.
    const scratch = await writer.scratchFolder();
    for (const file of [JOURNAL_FILE, `${JOURNAL_FILE}-wal`])
      if (existsSync(join(root, file))) await copyFile(join(root, file), join(scratch, file));
    const copy = join(scratch, JOURNAL_FILE);
    if (await isForeignJournal(copy, dataFolderMark(root), sql, deployment))
      throw new StartupError(
        `The data folder ${root} holds the spend journal of a deployment with another database.`,
      );
    upgradeJournal(copy);
    const journal = await summarizeJournal(copy, clock.now());
    const state = await judgeJournal(sql, journal, holdings);
    if (state !== 'lost' && (journal.unsentSpends > 0 || journal.totals.size > 0)) {
      if (exported.has(journal.writer) || state === 'outdated') {
        throw new StartupError(
          `The data folder ${root} is a copy or an old backup: an instance has run on the same spend journal elsewhere. Export with that instance's folder, and without this one.`,
        );
      }
      await writer.addFile('journals', journal.writer, createReadStream(copy));
      exported.add(journal.writer);
    }
    await rm(scratch, { recursive: true });
  }
  return exported;
}
