import { Injectable } from '@nestjs/common';
import { IsNull } from 'typeorm';
import { type CatalogFile, Catalogs } from '#catalog';
import { DuckDb, type Parameters } from '#duckdb';
import type { Lease } from '#runtime';
import { Sql } from '#sql';
import { ScratchSpace } from '#storage';
import { type FileBatch, scanParquet } from '../../events/index.js';
import { buildIndexes, eventsByFile } from './build-indexes.js';
import { selectAdded, writeValues, writeHashes } from './dictionary.js';
import { DictionaryCatalog, IndexCatalog } from './index-catalogs.js';
import { filesToMerge } from './dictionary-merges.js';
import {
  IndexRow,
  type DictionaryFile,
  commitToIndex,
  nextNumber,
  nextRevision,
  filesOf,
  readDictionaryFiles,
} from './index-rows.js';
import { DICTIONARY_NAMES, hashesOf } from './layout.js';
import { OpenFiles } from './open-files.js';
import { ScannerPools } from './scanners.js';
import { Workspace, scanIntegers } from './workspace.js';

/** Stores indexes and dictionary files, and commits their rows. */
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
      const dictionaryFiles = await this.sql.run(readDictionaryFiles);
      const { paths, added } = await buildIndexes(work, await eventsByFile(work, files), dictionaryFiles);
      const rows: IndexRow[] = [];
      for (const [index, { id: fileId }] of files.entries())
        rows.push({ ...(await this.indexes.store(paths[index] as string, 'blocks')), fileId });
      const [replaced, stored]: [DictionaryFile[], DictionaryFile[]] = [[], []];
      for (const [dictionary, count] of added) {
        if (count === 0) continue;
        const merged = filesToMerge(filesOf(dictionaryFiles, dictionary), count);
        const first = nextNumber(dictionaryFiles, dictionary);
        const file = {
          dictionary,
          firstNumber: merged[0]?.firstNumber ?? first,
          lastNumber: first + count - 1,
          valueCount: merged.reduce((sum, { valueCount }) => sum + valueCount, count),
        };
        const earlier = merged.length === 0 ? '' : ` UNION ALL BY NAME FROM ${scanParquet('$merged')}`;
        const select = selectAdded(dictionary, dictionaryFiles) + earlier;
        stored.push(await this.store(work, file, select, { merged: await work.pinned.paths(merged) }));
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
    const dictionaryFiles = await this.sql.run(readDictionaryFiles);
    const indexes = await this.sql.run((db) => db.findBy(IndexRow, { retiredAt: IsNull() }));
    if (dictionaryFiles.length === 0) return;
    await this.inWorkspace(signal, async (work) => {
      const paths = await work.pinned.paths(indexes);
      for (const column of DICTIONARY_NAMES) {
        const own = filesOf(dictionaryFiles, column).map((file) => ({ ...file, output: work.newPath() }));
        const table = column === 'campaign' ? 'campaigns' : 'events';
        const inUse = await work.scan('findUnused', { paths, table, column, dictionaryFiles: own });
        for (const [index, { output, ...file }] of own.entries()) {
          const valueCount = inUse[index] ?? 0;
          if (valueCount === file.valueCount) continue;
          const select = `FROM ${scanParquet('$file')} ANTI JOIN ${scanIntegers('$output', ['number'])} USING (number)`;
          const kept: DictionaryFile[] = [];
          if (valueCount > 0) {
            const parameters = { output, file: await work.pinned.paths([file]) };
            kept.push(await this.store(work, { ...file, valueCount }, select, parameters));
          }
          await commitToIndex(lease, (db) => this.dictionaries.replace(db, [file], kept));
        }
      }
    });
  }

  /** Stores the rows of `select` as a dictionary file, with its hashes beside it. */
  private async store(
    work: Workspace,
    range: Omit<DictionaryFile, keyof CatalogFile>,
    select: string,
    parameters: Parameters,
  ): Promise<DictionaryFile> {
    const values = await writeValues(work, select, parameters);
    const hashes = await writeHashes(work, values);
    const file = await this.dictionaries.store(values, 'parquet');
    await this.catalogs.cache.store(hashesOf(file).key, hashes, true);
    return { ...range, ...file };
  }

  /** The job takes turns with compaction, since each needs most of the memory that they share. */
  private inWorkspace(signal: AbortSignal, job: (work: Workspace) => Promise<void>): Promise<void> {
    return this.duckDb.run('compaction', signal, async (session) => {
      await using folder = await this.scratch.folder();
      using pinned = new OpenFiles(this.catalogs);
      await job(new Workspace(session, this.scanners.of('compaction'), pinned, signal, folder));
    });
  }
}
