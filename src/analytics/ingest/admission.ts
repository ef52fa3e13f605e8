import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { Clock } from '#core';
import type { Session } from '#duckdb';
import type { Alongside } from '#jobs';
import { FileStore, Scratch, Sql } from '#platform';
import { activitySince } from '../activity/activity-table.js';
import { type NewFile, addFiles, currentCut, filesAt, markDays, nextCut } from '../files/catalog.js';
import { FileCache } from '../files/file-cache.js';
import { countEvents } from '../files/file-rows.js';
import { eventsKey } from '../files/layout.js';
import { type SecondCharges, checkAgainst, daySpans, secondCharges, writeBatch } from './batch-sql.js';
import { recordRepeatedCharges } from './repeated-charges.js';
import { RightOfWay } from './right-of-way.js';
import { daysAround, rivalsOf } from './rivals.js';

const UPLOADS_AT_ONCE = 8;

/** Runs `changes` in a transaction. `added` is how many events are new. */
export type Commit = (changes: Alongside, added: number) => Promise<void>;

interface Staged {
  readonly files: readonly Omit<NewFile, 'newestBatch'>[];
  readonly charges: readonly SecondCharges[];
}

class Overtaken extends Error {}

/** Removes repeats once, on write, so that no query has to. */
@Injectable()
export class Admission {
  constructor(
    private readonly cache: FileCache,
    private readonly files: FileStore,
    private readonly scratch: Scratch,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  /**
   * Stores what is new in the session's batch. It commits only if no batch that it has not checked against has
   * entered its days. Otherwise it checks against just those, so that a long import is not starved by live events.
   */
  async admit(session: Session, commit: Commit): Promise<void> {
    const spans = await daySpans(session);
    if (spans.length === 0) return commit(() => Promise.resolve(), 0);
    const days = daysAround(spans);
    let staged: Staged | undefined;
    await using rightOfWay = new RightOfWay(this.sql, this.clock);
    for (let checkedThrough = 0; ;) {
      await rightOfWay.beginRound();
      const cut = await this.sql.run(currentCut);
      const rivals = rivalsOf(spans, await this.sql.run((db) => filesAt(db, cut, days)), checkedThrough);
      using loan = this.cache.borrow();
      const changed = await checkAgainst(session, await loan.paths(rivals.map(eventsKey)));
      if (changed && staged !== undefined) await this.files.delete(staged.files.map(eventsKey));
      if (changed || staged === undefined) staged = await this.stage(session);
      checkedThrough = cut;

      const { files, charges } = staged;
      const changes: Alongside = async (db) => {
        if (files.length === 0) return;
        const batch = await nextCut(db);
        if (rivalsOf(spans, await filesAt(db, batch, days), cut).length > 0) throw new Overtaken();
        await addFiles(
          db,
          batch,
          files.map((file) => ({ ...file, newestBatch: batch })),
        );
        await markDays(db, files, { changedIn: batch, unsettledAt: this.clock.now() });
        await recordRepeatedCharges(db, charges);
      };
      try {
        return await commit(changes, countEvents(files));
      } catch (error) {
        // After any other error the commit may have landed, so the files are left for the sweep to judge.
        if (!(error instanceof Overtaken)) throw error;
      }
    }
  }

  private async stage(session: Session): Promise<Staged> {
    await using folder = await this.scratch.folder();
    const written = await writeBatch(session, folder.path('days'), activitySince(this.clock.now()));
    const files = await pLimit(UPLOADS_AT_ONCE).map(
      written,
      async ({ path, day, events, firstAt, lastAt, hasActivity }) => {
        const file = {
          id: randomUUID(),
          day,
          events: Number(events),
          firstAt: Number(firstAt),
          lastAt: Number(lastAt),
        };
        await this.cache.store(eventsKey(file), path);
        return { ...file, hasRollup: false, activityFrom: hasActivity ? 0 : null };
      },
    );
    return { files, charges: await secondCharges(session) };
  }
}
