import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { chunk } from '#core';
import { DuckDb, type Parameters } from '#duckdb';
import type { Lease } from '#runtime';
import { ROWS_PER_STATEMENT, Sql } from '#sql';
import { FileCache, ScratchSpace } from '#storage';
import { type EventFile, scanParquet } from '../../events/index.js';
import { buildIndexes } from './build-indexes.js';
import { selectAdded, writeEntries, writeHashes } from './dictionary.js';
import { partsToMerge } from './index-plan.js';
import { IndexRow, type Part, PartRow, commitToIndex, nextNumber, partsOf, readParts } from './index-rows.js';
import { DICTIONARY_NAMES, indexKey, partKeys } from './layout.js';
import { ScannerPools } from './scanners.js';
import { Workspace, scanIntegers } from './workspace.js';

/** Stores indexes and dictionary parts, and commits their rows. Files that no row names are left for the upkeep. */
@Injectable()
export class IndexWriter {
  constructor(
    private readonly duckDb: DuckDb,
    private readonly scanners: ScannerPools,
    private readonly cache: FileCache,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
  ) {}

  add(lease: Lease, files: readonly EventFile[], signal: AbortSignal): Promise<void> {
    return this.inWorkspace(signal, async (work) => {
      const parts = await this.sql.run(readParts);
      const { paths, added } = await buildIndexes(
        work,
        files.map((file) => [file]),
        parts,
      );
      const rows = files.map(({ id: fileId }) => ({ fileId, id: randomUUID() }));
      for (const [index, { id }] of rows.entries())
        await this.cache.store(indexKey(id), paths[index] as string);
      const [replaced, stored]: [Part[], Part[]] = [[], []];
      for (const [dictionary, count] of added) {
        if (count === 0) continue;
        const merged = partsToMerge(partsOf(parts, dictionary), count);
        const first = nextNumber(parts, dictionary);
        const part = {
          dictionary,
          firstNumber: merged[0]?.firstNumber ?? first,
          lastNumber: first + count - 1,
          entries: merged.reduce((sum, { entries }) => sum + entries, count),
        };
        const earlier = merged.length === 0 ? '' : ` UNION ALL BY NAME FROM ${scanParquet('$merged')}`;
        const parameters = { merged: await work.pinned.paths(merged.map((old) => partKeys(old)[0])) };
        stored.push(await this.storePart(work, part, selectAdded(dictionary, parts) + earlier, parameters));
        replaced.push(...merged);
      }
      await commitToIndex(lease, async (db) => {
        await db.insert(IndexRow, rows);
        await replaceParts(db, replaced, stored);
      });
    });
  }

  /** Takes out of the dictionaries what no index refers to: whatever was erased, reverted or has expired. */
  async prune(lease: Lease, signal: AbortSignal): Promise<void> {
    const parts = await this.sql.run(readParts);
    const keys = (await this.sql.run((db) => db.find(IndexRow))).map(({ id }) => indexKey(id));
    if (parts.length === 0) return;
    await this.inWorkspace(signal, async (work) => {
      const paths = await work.pinned.paths(keys);
      for (const column of DICTIONARY_NAMES) {
        const own = partsOf(parts, column).map((part) => ({ ...part, output: work.newPath() }));
        const table = column === 'campaign' ? 'campaigns' : 'events';
        const inUse = await work.scanners.run('findUnused', { paths, table, column, parts: own }, signal);
        for (const [index, { output, ...part }] of own.entries()) {
          const entries = inUse[index] ?? 0;
          if (entries === part.entries) continue;
          const select = `FROM ${scanParquet('$part')} ANTI JOIN ${scanIntegers('$output', ['number'])} USING (number)`;
          const kept =
            entries === 0
              ? []
              : [
                  await this.storePart(work, { ...part, entries }, select, {
                    output,
                    part: await work.pinned.paths([partKeys(part)[0]]),
                  }),
                ];
          await commitToIndex(lease, (db) => replaceParts(db, [part], kept));
        }
      }
    });
  }

  private async storePart(
    work: Workspace,
    range: Omit<Part, 'id'>,
    select: string,
    parameters: Parameters,
  ): Promise<Part> {
    const part = { ...range, id: randomUUID() };
    const [entriesKey, hashesKey] = partKeys(part);
    const entries = await writeEntries(work, select, parameters);
    await this.cache.store(hashesKey, await writeHashes(work, entries));
    await this.cache.store(entriesKey, entries);
    return part;
  }

  /** In turn with compaction, since each needs most of the memory that they share. */
  private inWorkspace(signal: AbortSignal, job: (work: Workspace) => Promise<void>): Promise<void> {
    return this.duckDb.run('compaction', signal, async (session) => {
      await using folder = await this.scratch.folder();
      using pinned = this.cache.pin();
      await job(new Workspace(session, this.scanners.of('compaction'), pinned, signal, folder));
    });
  }
}

async function replaceParts(
  db: EntityManager,
  replaced: readonly Part[],
  stored: readonly Part[],
): Promise<void> {
  for (const some of chunk(replaced, ROWS_PER_STATEMENT))
    await db.delete(
      PartRow,
      some.map(({ id }) => id),
    );
  if (stored.length > 0) await db.insert(PartRow, [...stored]);
}
