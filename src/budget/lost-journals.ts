import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import { Clock } from '#core';
import { Log, Settings, TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { JournalRow, fenceJournal, hasReadVersion } from '../events/index.js';
import { LEDGER_CONSUMER, budgetsOfJournal, lockLedger, reconcileBy } from '../ledger/index.js';
import { DynamoHeartbeatStore } from './journal/dynamo-heartbeat-store.js';
import { SilenceWatch } from './journal/silence-watch.js';
import { SqlJournalRegistry } from './journal/sql-journal-registry.js';

const CHECKS_PER_JOB_LEASE = 3;

/**
 * Writes off the data folders that ran with `queue` and have stopped. A journal is declared lost, fenced once its
 * messages have arrived, and deleted once the reconciler has settled its budgets. Every step is safe to repeat.
 */
@Injectable()
export class LostJournals implements OnApplicationBootstrap {
  constructor(
    private readonly heartbeats: DynamoHeartbeatStore,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    const { sql } = this;
    const intervalMs = this.settings.jobLeaseMs / CHECKS_PER_JOB_LEASE;
    const watch = new SilenceWatch(new SqlJournalRegistry(sql), this.heartbeats, this.clock, intervalMs);
    this.tasks.onWorkers({ name: 'write-off-journals', intervalMs }, async () => {
      let journals: JournalRow[] = [];
      const read = async (): Promise<JournalRow[]> =>
        (journals = await sql.run((db) => db.findBy(JournalRow, { lockMs: Not(IsNull()) })));
      for (const writer of await watch.check(read))
        this.log.info({ writer }, 'a data folder has stopped, and will be settled');
      for (const { writer, fencedIn } of journals.filter(({ isLost }) => isLost))
        await (fencedIn === null ? this.fence(writer) : this.forget(writer, fencedIn));
    });
  }

  private fence(writer: string): Promise<void> {
    return this.sql.transaction(async (db) => {
      if (!(await fenceJournal(db, writer))) return;
      await lockLedger(db);
      await reconcileBy(db, await budgetsOfJournal(db, writer), 0);
    });
  }

  private async forget(writer: string, fencedIn: number): Promise<void> {
    const isSettled = await this.sql.run(
      async (db) =>
        (await hasReadVersion(db, fencedIn, LEDGER_CONSUMER)) &&
        (await budgetsOfJournal(db, writer)).length === 0,
    );
    if (isSettled && (await this.heartbeats.remove(writer)))
      await this.sql.run((db) => db.delete(JournalRow, { writer }));
  }
}
