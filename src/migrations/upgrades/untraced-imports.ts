import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Catalogs } from '#catalog';
import { chunk } from '#core';
import { DuckDb, type Session } from '#duckdb';
import { type Job, findJobs } from '#jobs';
import { ROWS_PER_STATEMENT, Sql, insertIfAbsent } from '#sql';
import type { ImportState } from '../../imports/index.js';
import {
  type EventFile,
  FileRewriter,
  type Rewrite,
  liveFiles,
  queryFiles,
  rewriteOf,
  scanParquet,
} from '../../events/index.js';
import {
  type EventTotals,
  HISTORY_IMPORTS,
  type HistoryImport,
  HistoryImportRow,
  digestOfContents,
  totalsOf,
} from '../../history/index.js';
import { ERASURES } from '../../privacy/index.js';
import { type EventGroup, type UntracedJob, findWholeBatches, matchGroups } from './import-matching.js';
import { ImportFingerprintRow, UntracedBatchRow, UntracedImportRow } from './untraced-rows.js';
import type { Upgrade, UpgradeJob } from './upgrade.js';

/** Release 0.1.0 gave a row without an id the digest of its file's text, a colon, and its number. */
const DIGEST_OF_ID = "if(id[25] = ':', id[:24], NULL)";
const IMPORT_OF_DIGEST = `$importIds[list_position($digests, ${DIGEST_OF_ID})]`;
const IMPORTED_TYPES = ['view', 'impression', 'click', 'conversion'];

interface StoredGroup extends EventGroup, EventTotals {
  readonly files: readonly EventFile[];
  readonly eventsDigest: string | undefined;
}

interface Tracing {
  readonly rewrites: readonly Rewrite[];
  readonly imports: readonly Omit<HistoryImport, 'addedIn'>[];
}

/**
 * Release 0.1.0 did not mark imported events. This finds those that can still be told apart, once, and marks them,
 * after which its imports are checked against like any others. Events with ids of their own are known only by their
 * counts, so a person must confirm their revert.
 */
@Injectable()
export class UntracedImportsUpgrade implements Upgrade {
  readonly name = 'untraced-imports';

  constructor(
    private readonly rewriter: FileRewriter,
    private readonly duckDb: DuckDb,
    private readonly catalogs: Catalogs,
    private readonly sql: Sql,
  ) {}

  /** Imports and reverts need the marks. An erasure would change the counts of users by which the events are found. */
  holdsBack({ kind }: Job): boolean {
    return kind === HISTORY_IMPORTS || kind === ERASURES;
  }

  async run(job: UpgradeJob): Promise<boolean> {
    const jobs = await this.sql.run(untracedJobs);
    if (jobs.length === 0) return true;
    await this.duckDb.run('import', job.signal, (session) =>
      this.rewriter.replace(
        session,
        () =>
          this.plan(
            session,
            jobs.filter(({ added }) => added > 0),
          ),
        (change, { imports }) =>
          job.checkpoint(job.state, {
            hook: async (db) => {
              const addedIn = await change(db);
              // The migration gave each import an empty row, so that its revert is accepted while this is pending.
              await db.query('DELETE FROM history_imports WHERE id IN (SELECT id FROM untraced_imports)');
              await insertIfAbsent(
                db,
                HistoryImportRow,
                imports.map((traced) => ({ ...traced, addedIn })),
              );
              for (const table of [UntracedImportRow, UntracedBatchRow, ImportFingerprintRow])
                await db.deleteAll(table);
            },
          }),
      ),
    );
    return true;
  }

  private async plan(session: Session, jobs: readonly UntracedJob[]): Promise<Tracing> {
    const files = await this.sql.run(liveFiles);
    const withoutIds = await this.groupsWithoutIds(session, files);
    const withIds = await this.groupsWithIds(session, files, jobs, withoutIds);
    const timed = await this.sql.run((db) => db.find(UntracedBatchRow));
    const matches = matchGroups(jobs, [...withoutIds, ...withIds], timed);
    // A group without ids is surely some import's, so later files are checked against it even if its job is unknown.
    const traced = [...withoutIds, ...withIds].flatMap((group) => {
      const { job, isInferred = false } = matches.get(group) ?? {};
      const id = job?.id ?? group.textDigest;
      return id === undefined ? [] : [{ ...group, id, isInferred }];
    });
    const inFiles = traced.flatMap((group) => group.files.map((file) => ({ file, group })));
    return {
      rewrites: [...Map.groupBy(inFiles, ({ file }) => file)].map(([file, found]) =>
        marking(
          file,
          found.map(({ group }) => group),
        ),
      ),
      imports: traced.map(
        ({ id, isInferred, textDigest = null, eventsDigest = null, byType, firstAt, lastAt }) => ({
          id,
          textDigest,
          eventsDigest,
          types: Object.keys(byType),
          firstAt,
          lastAt,
          currency: null,
          revertedIn: null,
          mayLackEvents: false,
          isInferred,
        }),
      ),
    };
  }

  private async groupsWithoutIds(session: Session, files: readonly EventFile[]): Promise<StoredGroup[]> {
    const known = await this.sql.run((db) => db.findBy(ImportFingerprintRow, { kind: 'text' }));
    if (known.length === 0) return [];
    const counts = await queryFiles<{ digest: string; events: bigint }>(
      session,
      this.catalogs,
      files,
      `SELECT filename, ${DIGEST_OF_ID} AS digest, count(*) AS events FROM ${scanParquet('$paths')}
       WHERE digest IN (SELECT unnest($digests)) GROUP BY ALL`,
      { digests: known.map(({ digest }) => digest) },
    );
    const groups: StoredGroup[] = [];
    for (const [digest, found] of Map.groupBy(counts, (count) => count.digest)) {
      const batch = found.find(({ file, events }) => file.events === Number(events))?.file.newestBatch;
      groups.push(
        ...(await this.measure(
          session,
          found.map(({ file }) => file),
          digest,
          batch,
        )),
      );
    }
    return groups;
  }

  private async groupsWithIds(
    session: Session,
    files: readonly EventFile[],
    jobs: readonly UntracedJob[],
    withoutIds: readonly StoredGroup[],
  ): Promise<StoredGroup[]> {
    const taken = new Set(withoutIds.flatMap((group) => group.files));
    const groups: StoredGroup[] = [];
    for (const found of findWholeBatches(files, new Set(jobs.map(({ added }) => added)))) {
      if (found.files.some((file) => taken.has(file))) continue;
      const batch = found.files[0]?.newestBatch;
      for (const group of await this.measure(session, found.files, undefined, batch))
        groups.push({ ...group, ...found });
    }
    return groups;
  }

  /** The files' events, or those of them with a digest. No group if they include what no import can have added. */
  private async measure(
    session: Session,
    files: readonly EventFile[],
    textDigest: string | undefined,
    batch: number | undefined,
  ): Promise<StoredGroup[]> {
    using pinned = this.catalogs.pin();
    const parameters = { paths: await pinned.paths(files), digest: textDigest ?? '' };
    const source = `(FROM ${scanParquet('$paths')}${textDigest === undefined ? '' : ` WHERE ${DIGEST_OF_ID} = $digest`})`;
    const totals = await totalsOf(session, source, parameters);
    if (totals === undefined || !Object.keys(totals.byType).every((type) => IMPORTED_TYPES.includes(type)))
      return [];
    const eventsDigest = textDigest && (await digestOfContents(session, source, parameters));
    return [{ ...totals, files, textDigest, eventsDigest, batch }];
  }
}

/** A file has the events of one group with ids, or of any number without. */
function marking(file: EventFile, groups: readonly (StoredGroup & { id: string })[]): Rewrite {
  const digests = groups.flatMap(({ textDigest }) => textDigest ?? []);
  const importId = digests.length === 0 ? '$importIds[1]' : IMPORT_OF_DIGEST;
  const select = `SELECT COLUMNS(lambda name: name <> 'import_id'), ${importId} AS import_id FROM ${scanParquet('$inputs')}`;
  return rewriteOf(file, select, { importIds: groups.map(({ id }) => id), digests });
}

async function untracedJobs(db: EntityManager): Promise<UntracedJob[]> {
  const jobs: Job[] = [];
  for (const some of chunk(await db.find(UntracedImportRow), ROWS_PER_STATEMENT))
    jobs.push(
      ...(await findJobs(
        db,
        some.map(({ id }) => id),
      )),
    );
  return jobs
    .sort((first, second) => first.position - second.position)
    .map(({ id, state, finishedAt }) => ({ ...(state as ImportState), id, finishedAt: finishedAt ?? 0 }));
}
