// How the rows of releases 0.1.0 and 0.2.0 differ from today's, in DuckDB's SQL. Release 0.2.0 merged the older rows into
// its own files unchanged, so any file without a checksum may have some.

/** The characters that 0.1.0 left percent-encoded in a page, and that are decoded today. */
const ONCE_LEFT_ENCODED = ['$', '&', '+', ',', ':', ';', '=', '@', '[', ']', '^', '|'];

const LONE_PERCENT_ENCODED = `regexp_replace(replace(url, '%', '%25'), '%25([0-9A-F]{2})', '%\\1', 'g')`;
const DECODED = ONCE_LEFT_ENCODED.reduce(
  (sql, character) => `replace(${sql}, '${encodeURIComponent(character)}', '${character}')`,
  LONE_PERCENT_ENCODED,
);

/** A page with a query or a route is from 0.2.0, and so is spelled as today. */
const CURRENT_URL = `CASE WHEN contains(url, '%') AND NOT regexp_matches(url, '[?#]') THEN ${DECODED} ELSE url END`;
const CURRENT_DOMAIN = "nullif(rtrim(domain, '.'), '')";

/** A second charge of one spend, which 0.1.0 had credited back to the budget and left out of every figure. */
const IS_REPEAT = "type = 'repeated_spend'";

export interface LastErasure {
  /** When the last erasure of release 0.2.0 ended, or 0. */
  readonly endedAt: number;
  /** The history imports that were made after it. */
  readonly laterImportIds: readonly string[];
}

/**
 * Release 0.2.0 did not mark the events that it erased, and they look like those that never had a user. So an event
 * without a user and a session is marked if it was imported before that release's last erasure. The mark matters only
 * to later imports, where a row that is the same but for its user then counts as a repeat.
 */
function mayBeErased({ endedAt, laterImportIds }: LastErasure): string {
  if (endedAt === 0) return 'false';
  const later = ['', ...laterImportIds].map((id) => `'${id}'`).join(', ');
  return `(import_id NOT IN (${later}) AND user_id IS NULL AND session_id IS NULL AND at_ms <= ${endedAt})`;
}

export function outdatedRows(erasure: LastErasure): string {
  return `${IS_REPEAT} OR url <> ${CURRENT_URL} OR domain IS DISTINCT FROM ${CURRENT_DOMAIN} OR ${mayBeErased(erasure)}`;
}

/**
 * The columns of an upgraded file. A repeat becomes a spend of nothing, by nobody and for no campaign. That adds to no
 * figure, and still lets ingestion recognise a second delivery. The columns `credited_*` are for the ledger, which may
 * have yet to read it.
 */
export function upgradedColumns(erasure: LastErasure): string {
  const unlessRepeat = (column: string): string => `if(${IS_REPEAT}, NULL, ${column}) AS ${column}`;
  const ifRepeat = (column: string): string => `if(${IS_REPEAT}, ${column}, NULL) AS credited_${column}`;
  return `* REPLACE (
    ${CURRENT_URL} AS url, ${CURRENT_DOMAIN} AS domain, if(${mayBeErased(erasure)}, 1, erased) AS erased,
    if(${IS_REPEAT}, 'spend', type) AS type, if(${IS_REPEAT}, 0, micros) AS micros, ${unlessRepeat('user_id')}, ${unlessRepeat('campaign_id')}
  ), ${ifRepeat('micros')}, ${ifRepeat('campaign_id')}`;
}

/** For ingestion's table `batch`. */
export const RESPELL_BATCH = `UPDATE batch SET url = ${CURRENT_URL}, domain = ${CURRENT_DOMAIN}`;
