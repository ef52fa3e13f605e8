import { Injectable } from '@nestjs/common';
import { Catalogs } from '#catalog';
import { Clock, DAY_MS, MINUTE_MS } from '#core';
import { DuckDb, type Session } from '#duckdb';
import { Settings } from '#runtime';
import { Sql } from '#sql';
import { ScratchSpace } from '#storage';
import { InvalidFileError } from '#tabular';
import { type ImportState, NOTHING_IMPORTED, importFailure } from '../imports/index.js';
import {
  BatchIngestor,
  EventCatalog,
  catalogVersion,
  liveFiles,
  loadBatch,
  markErased,
} from '../events/index.js';
import { ErasureGate } from '../privacy/index.js';
import {
  type Fingerprint,
  daysOf,
  importsNear,
  isRepeat,
  knownCurrencies,
  overlaps,
  refuseOverlap,
} from './earlier-imports.js';
import { type EventTotals, digestOfContents, digestOfSums, totalsOf } from './event-totals.js';
import { type HistoryJob, HistoryLoader } from './history-loader.js';
import type { HistoryOptions } from './history-options.js';
import { countSkipped, previewOfEvents, previewOfLayout } from './history-preview.js';
import type { HistoryReader } from './history-reader.js';
import { type HistoryImport, HistoryImportRow, activeImports, noteLostEvents } from './history-rows.js';
import { dropImportedContents, dropImportedIds, dropRepeatsInFile } from './repeated-rows.js';
import { SharedEventCatalog } from './shared-events.js';

/** What comparing a file with the earlier imports has shown. */
interface Comparison {
  /** Undefined if the file has no events, or has been imported. */
  readonly fingerprint: Fingerprint | undefined;
  /** How many of its events other imports have added. They have left the batch. */
  readonly shared: number;
}

const NOTHING_NEW: Comparison = { fingerprint: undefined, shared: 0 };

/** A file of past events enters as one batch, in the transaction that ends its job: whole or not at all. */
@Injectable()
export class HistoryImporter {
  constructor(
    private readonly loader: HistoryLoader,
    private readonly ingestor: BatchIngestor,
    private readonly shared: SharedEventCatalog,
    private readonly gate: ErasureGate,
    private readonly duckDb: DuckDb,
    private readonly catalogs: Catalogs,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly clock: Clock,
    events: EventCatalog,
  ) {
    events.onLoss = noteLostEvents;
  }

  async run(job: HistoryJob): Promise<void> {
    const earlier = await this.sql.run(activeImports);
    const { currency, pageQueryKeys } = this.settings;
    const context = {
      nowMs: this.clock.now(),
      pageQueryKeys,
      currencies: knownCurrencies(currency, earlier),
    };
    await using folder = await this.scratch.folder();
    const path = folder.path('batch');
    const reader = await this.loader.save(job, context, path);
    await this.duckDb.run('import', job.signal, async (session) => {
      // A row without an id is known by its number, behind enough of the import's id to be unique.
      await loadBatch(session, path, {
        importId: job.id,
        idPrefix: reader.hasIds ? '' : `${job.id.slice(0, 23)}:`,
      });
      await markErased(session, this.gate);
      job.show(0.8);
      let totals: EventTotals | undefined;
      try {
        if (reader.hasIds) await dropRepeatsInFile(session, await this.gate.salt());
        totals = await totalsOf(session, 'batch');
        const comparison = totals
          ? await this.compare(session, reader, totals, earlier, job.input)
          : NOTHING_NEW;
        await this.finish(job, session, reader, totals, comparison);
      } catch (error) {
        if (!(error instanceof InvalidFileError)) throw error;
        throw importFailure(error, totals ? previewOfEvents(reader, totals) : previewOfLayout(reader));
      }
    });
  }

  private async compare(
    session: Session,
    { hasIds = false, textDigest }: HistoryReader,
    { firstAt, lastAt, byType }: EventTotals,
    earlier: readonly HistoryImport[],
    options: HistoryOptions,
  ): Promise<Comparison> {
    const eventsDigest = await (hasIds ? digestOfSums : digestOfContents)(session, 'batch');
    const fingerprint = { textDigest, eventsDigest, types: Object.keys(byType), firstAt, lastAt };
    const isKnown = isRepeat(earlier, fingerprint, hasIds);
    const isRepeated =
      isKnown &&
      isRepeat(
        earlier.filter(({ mayLackEvents }) => !mayLackEvents),
        fingerprint,
        hasIds,
      );
    // A known file that is not a plain repeat brings back the events that were lost.
    const overlap = isKnown ? 'skip' : options.overlap;
    if (!hasIds && isRepeated) return NOTHING_NEW;
    if (!hasIds && overlap === undefined) refuseOverlap(earlier, fingerprint);
    if (!hasIds && overlap !== 'skip') return { fingerprint, shared: 0 };

    using pinned = this.catalogs.pin();
    const near = importsNear(earlier, fingerprint);
    const files = await this.sql.run((db) => liveFiles(db, daysOf(fingerprint, DAY_MS)));
    const paths = await pinned.paths(
      files.filter((file) => near.some((other) => overlaps(other, file, MINUTE_MS))),
    );
    let shared = 0;
    if (paths.length > 0)
      shared = await (hasIds
        ? dropImportedIds(session, paths, near, await this.gate.salt())
        : dropImportedContents(session, paths, fingerprint));
    // The digest of a file with ids covers only its sums. So even a repeat of it has first been compared row by row.
    return isRepeated ? NOTHING_NEW : { fingerprint, shared };
  }

  private async finish(
    job: HistoryJob,
    session: Session,
    reader: HistoryReader,
    totals: EventTotals | undefined,
    { fingerprint, shared }: Comparison,
  ): Promise<void> {
    const stateOf = (added: number): ImportState => ({
      ...NOTHING_IMPORTED,
      ...previewOfEvents(reader, totals),
      skipped: countSkipped(reader, totals?.events ?? 0, added),
      rows: reader.rows,
      users: totals?.users ?? 0,
      added,
    });
    if (fingerprint === undefined) return job.finish(stateOf(0));
    if (job.input.dryRun) return job.finish(stateOf(await this.ingestor.countNew(session)));
    const sharedFiles = shared === 0 ? [] : [await this.shared.save(session, job.id, 'shared')];
    const record = { ...fingerprint, id: job.id, currency: reader.currency ?? null, revertedIn: null };
    await this.ingestor.admit(session, (changes, added) =>
      job.finish(stateOf(added), async (db) => {
        await changes(db);
        await this.shared.add(db, sharedFiles);
        await db.insert(HistoryImportRow, { ...record, addedIn: added === 0 ? 0 : await catalogVersion(db) });
      }),
    );
  }
}
