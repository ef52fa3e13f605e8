import type { Session } from '#duckdb';
import { DIMENSIONS_JSON, scanEvents } from '../../events/index.js';
import { REPEAT_WINDOW_MS } from './charge.js';
import { HASH_SQL } from './charge-file.js';

/** Which rows of an event file are spends that an instance accepted, in DuckDB's SQL. */
export const ACCEPTED_SPEND_CONDITION = 'budget_day IS NOT NULL';

/** Corrects the table `charges` for spends that were accepted under the rules of an earlier release. */
export type ChargeAmendment = (session: Session, paths: readonly string[]) => Promise<void>;

/** Fills the session's table `charges` from event files, with the columns of a charge file. `condition` is over those. */
export async function loadCharges(
  session: Session,
  paths: readonly string[],
  batch: number,
  condition: string = 'true',
): Promise<void> {
  // `accepted_ms` is an optional field of an event. A spend without it was accepted when it happened.
  await session.query(
    `CREATE OR REPLACE TEMP TABLE charges AS
     SELECT ${HASH_SQL} AS hash, * FROM (
       SELECT campaign_id, id AS spend_id, charge, micros, budget_day AS day, at_ms, coalesce(e.accepted_ms, at_ms) AS accepted_ms,
              ${REPEAT_WINDOW_MS}::BIGINT AS window_ms, false AS credited, ${DIMENSIONS_JSON} AS dimensions, $batch AS batch,
              advertiser_id
       FROM ${scanEvents('$paths')} e WHERE ${ACCEPTED_SPEND_CONDITION})
     WHERE ${condition}`,
    { paths, batch },
  );
}
