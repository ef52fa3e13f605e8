import type { EntityManager } from 'typeorm';
import type { Session } from '#duckdb';
import { UnreadableFile } from '#imports';
import { currentValue, setValue } from '#platform';

/** What a file without ids is known by. */
export interface Fingerprint {
  readonly text: string;
  /** The same for the same events, in any order and spelling. */
  readonly events: string;
}

/** `text` is the digest of the file's text, whose events are the session's batch. */
export async function fingerprintOf(session: Session, text: string): Promise<Fingerprint> {
  // In halves, since DuckDB would sum whole digests as floats.
  const [batch] = await session.query<{ events: string }>(
    `SELECT md5(concat_ws(':', count(*), sum(md5_number_lower(event)), sum(md5_number_upper(event)))) AS events
     FROM (SELECT to_json([at_ms::VARCHAR, type, user_id, session_id, domain, url, category, device, campaign_id, micros::VARCHAR])::VARCHAR AS event
           FROM batch)`,
  );
  return { text, events: batch?.events ?? '' };
}

/** Imports of events run one at a time, so the answer holds until this one ends. */
export async function wasImported(db: EntityManager, { text, events }: Fingerprint): Promise<boolean> {
  if ((await currentValue(db, `imported-events:${events}`)) > 0) return true;
  if ((await currentValue(db, `imported-text:${text}`)) === 0) return false;
  throw UnreadableFile.at(
    0,
    'This file has been imported before, with another time zone, date order or decimal mark. Imported events cannot be changed.',
  );
}

export async function recordImport(db: EntityManager, { text, events }: Fingerprint): Promise<void> {
  await setValue(db, `imported-events:${events}`, 1);
  await setValue(db, `imported-text:${text}`, 1);
}
