import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { maxMicros, minMicros } from '#core';
import { TaskRunner } from '#runtime';
import { ROWS_PER_STATEMENT, Sql, hasRow } from '#sql';
import { EventPublisher, type StoredEvent } from '../../events/index.js';
import { EntryRow } from './book-rows.js';
import { advanceCursor, cursorPosition } from './cursors.js';

/** An event holds an amount of 18 digits. A settlement can be larger, and is then sent as several events. */
const MAX_EVENT_MICROS = 10n ** 18n - 1n;

export type LedgerEntry = Readonly<EntryRow>;

/** Delivers the ledger's entries, in order and at least once, to analytics and to budgets. */
@Injectable()
export class EntryOutbox implements OnApplicationBootstrap {
  constructor(
    private readonly publisher: EventPublisher,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
  ) {}

  onApplicationBootstrap(): void {
    this.deliver('analytics', (entries) => this.publisher.publish(entries.flatMap(toEvents)));
  }

  /** Has workers call `receive` with each page of entries. It must be safe to repeat. */
  deliver(reader: 'analytics' | 'budgets', receive: (entries: LedgerEntry[]) => Promise<unknown>): void {
    const unsent = 'ledger_entries WHERE number > (SELECT position FROM ledger_cursors WHERE name = ?)';
    const hasWork = (): Promise<boolean> => this.sql.run((db) => hasRow(db, unsent, [reader]));
    const schedule = { name: `send-ledger-to-${reader}`, intervalMs: 500, hasWork };
    this.tasks.onOneWorker(schedule, async ({ signal }) => {
      while (!signal.aborted) {
        const entries = await this.sql.run(async (db) =>
          db.find(EntryRow, {
            where: { number: MoreThan(await cursorPosition(db, reader)) },
            order: { number: 'ASC' },
            take: ROWS_PER_STATEMENT,
          }),
        );
        const last = entries.at(-1);
        if (last === undefined) return;
        await receive(entries);
        await this.sql.run((db) => advanceCursor(db, reader, last.number));
      }
    });
  }
}

/** Spend events with no `budgetDay`, which is what keeps them from entering the ledger again. */
function toEvents({ number, kind, campaignId, at, micros, dimensions }: LedgerEntry): StoredEvent[] {
  const events: StoredEvent[] = [];
  for (let rest = micros; rest !== 0n;) {
    const share = maxMicros(-MAX_EVENT_MICROS, minMicros(rest, MAX_EVENT_MICROS));
    events.push({
      type: 'spend',
      id: `${kind}/${number}`,
      at,
      campaignId,
      micros: share.toString(),
      charge: `ledger:${events.length}`,
      ...dimensions,
    });
    rest -= share;
  }
  return events;
}
