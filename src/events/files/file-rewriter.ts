import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Catalogs, CommitConflictError } from '#catalog';
import type { Parameters, Session } from '#duckdb';
import { ScratchSpace } from '#storage';
import { EventCatalog, type Listed } from './event-catalog.js';
import type { EventFile } from './file-rows.js';
import { PARQUET_OPTIONS } from './layout.js';

/** One new file in place of some of one day's files. */
export interface Rewrite {
  readonly inputs: readonly EventFile[];
  /** The query of the new file's rows. It has the inputs' paths in `$inputs`. */
  readonly select: string;
  readonly parameters?: Parameters;
  /** How many rows it must give. With none, the inputs are only retired. */
  readonly events: number;
}

/** A rewrite of one file, which keeps its number of events. */
export function rewriteOf(file: EventFile, select: string, parameters: Parameters): Rewrite {
  return { inputs: [file], select, parameters, events: file.events };
}

/** Changes the catalog in the caller's transaction, and answers the new version. */
export type CatalogChange = (db: EntityManager) => Promise<number>;

/** Files never change, so whatever merges, drops or alters stored events writes new ones through this. */
@Injectable()
export class FileRewriter {
  constructor(
    private readonly catalog: EventCatalog,
    private readonly catalogs: Catalogs,
    private readonly scratch: ScratchSpace,
  ) {}

  /** Stores the new file, which counts for nothing until the catalog lists it. */
  async write(session: Session, { inputs, select, parameters, events }: Rewrite): Promise<Listed> {
    await using folder = await this.scratch.folder();
    using pinned = this.catalogs.pin();
    const paths = { inputs: await pinned.paths(inputs), output: folder.path('events') };
    await session.query(
      `COPY (FROM (${select}) ORDER BY at_ms) TO $output (${PARQUET_OPTIONS}, PRESERVE_ORDER true)`,
      { ...parameters, ...paths },
    );
    const [file] = await this.catalog.storeAll(session, [paths.output]);
    if (file?.events !== events)
      throw new Error(
        `Rewriting ${inputs[0]?.key} gave ${file?.events ?? 0} events, where ${events} were expected.`,
      );
    return { ...file, newestBatch: Math.max(...inputs.map(({ newestBatch }) => newestBatch)) };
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
    for (let staged = new Map<string, Listed>(); ;) {
      const planned = await plan();
      const outputs = new Map<string, Listed>();
      for (const rewrite of planned.rewrites.filter(({ events }) => events > 0)) {
        const key = JSON.stringify([rewrite.inputs.map(({ id }) => id), rewrite.select, rewrite.parameters]);
        outputs.set(key, staged.get(key) ?? (await this.write(session, rewrite)));
        staged.delete(key);
      }
      await this.catalog.discard([...staged.values()]);
      staged = outputs;
      const inputs = planned.rewrites.flatMap((rewrite) => rewrite.inputs);
      try {
        return await commit((db) => this.catalog.rewrite(db, inputs, [...outputs.values()]), planned);
      } catch (error) {
        // After any other error the commit may have landed, so the files are left for the sweep to judge.
        if (!(error instanceof CommitConflictError)) throw error;
      }
    }
  }
}
