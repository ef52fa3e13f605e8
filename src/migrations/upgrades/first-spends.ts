import { Injectable } from '@nestjs/common';
import { MINUTE_MS } from '#core';
import type { Session } from '#duckdb';
import { Sql } from '#sql';
import { scanParquet, takeMark, unreadFiles, versionAtMark } from '../../events/index.js';
import { ChargeRebuilder, ChargeRecorder, HASH_SQL } from '../../ledger/index.js';
import { PendingUpgrades } from './pending-upgrades.js';
import type { Upgrade, UpgradeJob } from './upgrade.js';

/** Release 0.1.0 let a spend's id be charged again after this long. */
const REPEAT_WINDOW_MS = 15 * MINUTE_MS;

/**
 * Release 0.1.0 had no ledger. Its spends enter it from the event files and the queue, as new ones do, and this gives
 * them the rules under which they were accepted. It ends once the ledger has read them all.
 */
@Injectable()
export class FirstSpendsUpgrade implements Upgrade {
  readonly name = 'first-spends';

  constructor(
    private readonly recorder: ChargeRecorder,
    private readonly sql: Sql,
    rebuilder: ChargeRebuilder,
    pending: PendingUpgrades,
  ) {
    if (pending.has(this.name)) recorder.amend = amendCharges;
    // A rebuild may read those spends again at any time.
    rebuilder.amend = amendCharges;
  }

  async run(job: UpgradeJob): Promise<boolean> {
    if (job.state.position === undefined)
      await job.checkpoint({ ...job.state, position: String(await this.sql.transaction(takeMark)) });
    return this.sql.transaction(async (db) => {
      const version = await versionAtMark(db, Number(job.state.position));
      if (version === undefined) return false;
      return !(await unreadFiles(db, this.recorder.name)
        .andWhere('u.version <= :version', { version })
        .getExists());
    });
  }
}

/** Only 0.1.0 left `accepted_ms` out. `credited_*` are from the upgrade of its files, and mark a repeat that it had credited. */
async function amendCharges(session: Session, paths: readonly string[]): Promise<void> {
  await session.query(
    `UPDATE charges SET window_ms = ${REPEAT_WINDOW_MS}, credited = spend.credited_micros IS NOT NULL,
                        micros = coalesce(spend.credited_micros, charges.micros),
                        campaign_id = coalesce(spend.credited_campaign_id, charges.campaign_id)
     FROM (FROM (SELECT NULL::BIGINT AS accepted_ms, NULL::BIGINT AS credited_micros, NULL::VARCHAR AS credited_campaign_id LIMIT 0)
           UNION ALL BY NAME FROM ${scanParquet('$paths')}) spend
     WHERE spend.charge = charges.charge AND spend.accepted_ms IS NULL`,
    { paths },
  );
  await session.query(`UPDATE charges SET hash = ${HASH_SQL} WHERE credited`);
}
