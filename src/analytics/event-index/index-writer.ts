import { Injectable } from '@nestjs/common';
import { IsNull } from 'typeorm';
import { type CatalogFile, Catalogs } from '#catalog';
import { DuckDb, type Parameters } from '#duckdb';
import type { Lease } from '#runtime';
import { Sql } from '#sql';
import { ScratchSpace } from '#storage';
import { type FileBatch, scanParquet } from '../../events/index.js';
import { buildIndexes } from './build-indexes.js';
import { selectAdded, writeEntries, writeHashes } from './dictionary.js';
import { DictionaryCatalog, IndexCatalog } from './index-catalogs.js';
import { partsToMerge } from './index-plan.js';
import {
  IndexRow,
  type Part,
  commitToIndex,
  nextNumber,
  nextRevision,
  partsOf,
  readParts,
} from './index-rows.js';
import { DICTIONARY_NAMES, hashesOf } from './layout.js';
import { ScannerPools } from './scanners.js';
import { Workspace, scanIntegers } from './workspace.js';

/** Stores indexes and dictionary parts, and commits their rows. */
@Injectable()
export class IndexWriter {
  constructor(
    private readonly duckDb: DuckDb,
    private readonly scanners: ScannerPools,
    private readonly indexes: IndexCatalog,
    private readonly dictionaries: DictionaryCatalog,
    private readonly catalogs: Catalogs,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
  ) {}

  add({ files, lease, commit }: FileBatch): Promise<void> {
    return this.inWorkspace(lease.signal, async (work) => {
      const parts = await this.sql.run(readParts);
      const { paths, added } = await buildIndexes(
        work,
        files.map((file) => [file]),
        parts,
      );
      const rows: IndexRow[] = [];
      for (const [index, { id: fileId }] of files.entries())
        rows.push({ ...(await this.indexes.store(paths[index] as string, 'blocks')), fileId });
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
        const parameters = { merged: await work.pinned.paths(merged) };
        stored.push(await this.storePart(work, part, selectAdded(dictionary, parts) + earlier, parameters));
        replaced.push(...merged);
      }
      await commit(async (db) => {
        await nextRevision(db);
        await this.indexes.add(db, rows);
        await this.dictionaries.replace(db, replaced, stored);
      });
    });
  }

  /** Takes out of the dictionaries what no index refers to: whatever was erased, reverted or has expired. */
  async prune(lease: Lease): Promise<void> {
    const { signal } = lease;
    const parts = await this.sql.run(readParts);
    const indexes = await this.sql.run((db) => db.findBy(IndexRow, { retiredAt: IsNull() }));
    if (parts.length === 0) return;
    await this.inWorkspace(signal, async (work) => {
      const paths = await work.pinned.paths(indexes);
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
                    part: await work.pinned.paths([part]),
                  }),
                ];
          await commitToIndex(lease, (db) => this.dictionaries.replace(db, [part], kept));
        }
      }
    });
  }

  private async storePart(
    work: Workspace,
    range: Omit<Part, keyof CatalogFile>,
    select: string,
    parameters: Parameters,
  ): Promise<Part> {
    const entries = await writeEntries(work, select, parameters);
    const hashes = await writeHashes(work, entries);
    const file = await this.dictionaries.store(entries, 'parquet');
    await this.catalogs.cache.store(hashesOf(file).key, hashes, true);
    return { ...range, ...file };
  }

  /** In turn with compaction, since each needs most of the memory that they share. */
  private inWorkspace(signal: AbortSignal, job: (work: Workspace) => Promise<void>): Promise<void> {
    return this.duckDb.run('compaction', signal, async (session) => {
      await using folder = await this.scratch.folder();
      using pinned = this.catalogs.pin();
      await job(new Workspace(session, this.scanners.of('compaction'), pinned, signal, folder));
    });
  }
}
