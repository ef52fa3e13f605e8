import { Entity, type EntityManager } from 'typeorm';
import type { Session } from '#duckdb';
import { TextColumn, insertIfAbsent } from '#sql';
import { InvalidFileError } from '#tabular';

@Entity('import_fingerprints')
export class ImportFingerprintRow {
  @TextColumn(16, { primary: true }) kind!: keyof Fingerprint;
  @TextColumn(64, { primary: true }) digest!: string;
}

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
  if (await db.existsBy(ImportFingerprintRow, { kind: 'events', digest: events })) return true;
  if (!(await db.existsBy(ImportFingerprintRow, { kind: 'text', digest: text }))) return false;
  throw InvalidFileError.at(
    0,
    'This file has been imported before, with another time zone, date order or decimal mark. Imported events cannot be changed.',
  );
}

export async function recordImport(db: EntityManager, { text, events }: Fingerprint): Promise<void> {
  await insertIfAbsent(db, ImportFingerprintRow, [
    { kind: 'events', digest: events },
    { kind: 'text', digest: text },
  ]);
}
