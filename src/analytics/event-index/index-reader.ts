import { Injectable } from '@nestjs/common';
import { type CatalogFile, Catalogs } from '#catalog';
import { MINUTE_MS } from '#core';
import { DuckDb, type Workload } from '#duckdb';
import { untilAborted } from '#runtime';
import { type ScratchFolder, ScratchSpace } from '#storage';
import type { PanelRun } from '../engines/panel-engine.js';
import { SLOT_MS } from '../panels/buckets.js';
import { buildIndexes, missingEvents } from './build-indexes.js';
import { selectAdded, writeValues } from './dictionary.js';
import { type IndexState, filesOf, nextNumber } from './index-rows.js';
import { LABELS, type Label } from './layout.js';
import { OpenFiles } from './open-files.js';
import type { Grouping } from './scan/grouping.js';
import { ScannerPools } from './scanners.js';
import { Workspace } from './workspace.js';

/** A dictionary's files on this disk. Its numbers are all below `size`. */
export interface LocalDictionary {
  readonly paths: readonly string[];
  readonly size: number;
}

/** An index of all of a panel's events, on this disk. */
export interface LocalIndex {
  readonly paths: readonly string[];
  /** The indexes that are not to be read for the period's last quarter hour, since the supplement has its part of that. */
  readonly cut: Grouping['cut'];
  /** Those that the panel asked for. */
  readonly dictionaries: ReadonlyMap<Label, LocalDictionary>;
  readonly pinned: OpenFiles;
}

/** The index of the events that no stored one gives, with the values that only they use. It holds no id of a user or session. */
interface Supplement {
  readonly paths: readonly string[];
  readonly newValues: ReadonlyMap<Label, { readonly path: string; readonly count: number }>;
}

interface SharedSupplement {
  readonly folder: Promise<ScratchFolder>;
  readonly built: Promise<Supplement>;
  readonly building: AbortController;
  isBuilt: boolean;
  readers: number;
  expiry?: NodeJS.Timeout;
}

/** How long a supplement outlives its last reader, so that the other panels of a dashboard can use it. */
const KEPT_MS = MINUTE_MS / 6;

/** Puts together the index of any files. Those that the indexer has not reached are indexed on the spot. */
@Injectable()
export class IndexReader {
  private readonly supplements = new Map<string, SharedSupplement>();

  constructor(
    private readonly duckDb: DuckDb,
    private readonly scanners: ScannerPools,
    private readonly catalogs: Catalogs,
    private readonly scratch: ScratchSpace,
  ) {}

  /** The files stay until `held` is disposed. */
  async open(
    state: IndexState,
    labels: readonly Label[],
    { workload, signal }: Pick<PanelRun, 'workload' | 'signal'>,
    held: DisposableStack,
  ): Promise<LocalIndex> {
    const pinned = held.use(new OpenFiles(this.catalogs));
    const localPaths = (files: readonly CatalogFile[]): Promise<string[]> =>
      untilAborted(pinned.paths(files), signal);
    const { indexes, unindexed, cut, dictionaryFiles } = state;
    const supplement =
      unindexed.length === 0 && !cut
        ? undefined
        : await untilAborted(this.supplement(state, workload, held), signal);

    const dictionaries = new Map<Label, LocalDictionary>();
    for (const label of labels) {
      const stored = await localPaths(filesOf(dictionaryFiles, label));
      const added = supplement?.newValues.get(label);
      dictionaries.set(label, {
        paths: added ? [...stored, added.path] : stored,
        size: nextNumber(dictionaryFiles, label) + (added?.count ?? 0),
      });
    }
    return {
      paths: [...(await localPaths(indexes)), ...(supplement?.paths ?? [])],
      cut: cut && { slot: Math.floor(cut.atMs / SLOT_MS), paths: await localPaths(cut.indexes) },
      dictionaries,
      pinned,
    };
  }

  private supplement(state: IndexState, workload: Workload, held: DisposableStack): Promise<Supplement> {
    const key = JSON.stringify([
      workload,
      state.revision,
      state.cut?.atMs,
      ...[state.unindexed, state.cut?.files ?? []].map((files) => files.map(({ id }) => id).sort()),
    ]);
    const shared = this.supplements.get(key) ?? this.start(state, workload);
    this.supplements.set(key, shared);
    clearTimeout(shared.expiry);
    shared.readers++;
    const forget = (): void => {
      if (this.supplements.get(key) === shared) this.supplements.delete(key);
    };
    const discard = (): void => {
      forget();
      shared.building.abort();
      const remove = async (): Promise<void> => (await shared.folder)[Symbol.asyncDispose]();
      shared.built.finally(remove).catch(() => undefined);
    };
    held.defer(() => {
      if (--shared.readers === 0) shared.expiry = setTimeout(discard, shared.isBuilt ? KEPT_MS : 0).unref();
    });
    shared.built.then(() => (shared.isBuilt = true), forget);
    return shared.built;
  }

  /** Starts to build a supplement. No one panel can stop that: it goes on until its last reader has left. */
  private start(state: IndexState, workload: Workload): SharedSupplement {
    const { dictionaryFiles } = state;
    const building = new AbortController();
    const { signal } = building;
    const folder = this.scratch.folder();
    const built = folder.then((made) =>
      this.duckDb.run(workload, signal, async (session): Promise<Supplement> => {
        using pinned = new OpenFiles(this.catalogs);
        const work = new Workspace(session, this.scanners.of(workload), pinned, signal, made);
        const { paths, added } = await buildIndexes(work, await missingEvents(work, state), dictionaryFiles);
        const newValues = new Map<Label, { path: string; count: number }>();
        for (const label of LABELS) {
          const count = added.get(label) ?? 0;
          if (count === 0) continue;
          const path = await writeValues(work, selectAdded(label, dictionaryFiles));
          newValues.set(label, { path, count });
        }
        return { paths, newValues };
      }),
    );
    return { folder, built, building, isBuilt: false, readers: 0 };
  }
}
