import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Clock } from '#core';
import type { Parameters, Session } from '#duckdb';
import { FileCache, FileStore, ScratchSpace } from '#storage';
import { CommitConflictError, type NewFile, replaceFiles } from './catalog.js';
import type { EventFile } from './file-rows.js';
import { PARQUET_OPTIONS, eventsKey, scanParquet } from './layout.js';

/** One new file in place of some of one day's files. */
export interface Rewrite {
  readonly day: number;
  readonly inputs: readonly EventFile[];
  /** The query of the new file's rows. It has the inputs' paths in `$inputs`. */
  readonly select: string;
  readonly parameters?: Parameters;
  /** How many rows it must give. With none, the inputs are only retired. */
  readonly events: number;
}

/** A rewrite of one file, which keeps its number of events. */
export function rewriteOf(file: EventFile, select: string, parameters: Parameters): Rewrite {
  return {
    day: file.day,
    inputs: [file],
    select,
    parameters,
    events: file.events,
  };
}

/** Changes the catalog in the caller's transaction, and answers the new version. */
export type CatalogChange = (db: EntityManager) => Promise<number>;

/** Files never change, so whatever merges, drops or alters stored events writes new ones through this. */
@Injectable()
export class FileRewriter {
  constructor(
    private readonly cache: FileCache,
    private readonly files: FileStore,
    private readonly scratch: ScratchSpace,
    private readonly clock: Clock,
  ) {}

  /** Stores the new file, which counts for nothing until the catalog lists it. */
  async write(session: Session, rewrite: Rewrite): Promise<NewFile> {
    const { day, inputs, select, parameters, events } = rewrite;
    await using folder = await this.scratch.folder();
    using pinned = this.cache.pin();
    const paths = {
      inputs: await pinned.paths(inputs.map(eventsKey)),
      output: folder.path('events'),
    };
    await session.query(
      `COPY (FROM (${select}) ORDER BY at_ms) TO $output (${PARQUET_OPTIONS}, PRESERVE_ORDER true)`,
      { ...parameters, ...paths },
    );
    const [written] = await session.query<{ events: bigint; firstAt: bigint; lastAt: bigint }>(
      `SELECT count(*) AS events, min(at_ms) AS firstAt, max(at_ms) AS lastAt FROM ${scanParquet('$output')}`,
      paths,
    );
    if (Number(written?.events) !== events)
      throw new Error(`Files of day ${day} hold ${written?.events} events, and the catalog says ${events}.`);
    const file = {
      id: randomUUID(),
      day,
      events,
      firstAt: Number(written?.firstAt),
      lastAt: Number(written?.lastAt),
      newestBatch: Math.max(...inputs.map(({ newestBatch }) => newestBatch)),
      activityFrom: null,
      spendsFrom: null,
    };

    await this.cache.store(eventsKey(file), paths.output);

    return file;
  }

  /** For files that are known not to be in the catalog. */
  discard(files: readonly NewFile[]): Promise<void> {
    return this.files.delete(files.map(eventsKey));
  }

  /**
   * Commits all of a plan's rewrites as one catalog version. If an input was merged away meanwhile, it plans again
   * and writes only what is new in the plan, so each round is shorter than the last.
   */
  async replace<Plan extends { readonly rewrites: readonly Rewrite[] }>(
    session: Session,
    plan: () => Promise<Plan>,
    commit: (change: CatalogChange, plan: Plan) => Promise<void>,
  ): Promise<void> {
    for (let staged = new Map<string, NewFile>(); ;) {
      const planned = await plan();
      const outputs = new Map<string, NewFile>();
      for (const rewrite of planned.rewrites.filter(({ events }) => events > 0)) {
        const key = JSON.stringify([rewrite.inputs.map(({ id }) => id), rewrite.select, rewrite.parameters]);
        outputs.set(key, staged.get(key) ?? (await this.write(session, rewrite)));
        staged.delete(key);
      }
      await this.discard([...staged.values()]);
      staged = outputs;
      const inputs = planned.rewrites.flatMap((rewrite) => rewrite.inputs);
      try {
        return await commit(
          (db) => replaceFiles(db, inputs, [...outputs.values()], this.clock.now()),
          planned,
        );
      } catch (error) {
        // After any other error the commit may have landed, so the files are left for the sweep to judge.
        if (!(error instanceof CommitConflictError)) throw error;
      }
    }
  }
}
