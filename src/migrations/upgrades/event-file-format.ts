// How the rows of release 0.1.0 differ from today's, in DuckDB's SQL. Release 0.2.0 merged them into its own files
// unchanged, so any file without a checksum may have some.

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

export const IS_OUTDATED = `${IS_REPEAT} OR url <> ${CURRENT_URL} OR domain IS DISTINCT FROM ${CURRENT_DOMAIN}`;

/**
 * The columns of an upgraded file. A repeat becomes a spend of nothing by nobody, which adds to no figure and still
 * lets ingestion recognise a second delivery. `credited_micros` keeps its amount, in case the ledger has yet to read it.
 */
export const UPGRADED_COLUMNS = `* REPLACE (
    ${CURRENT_URL} AS url, ${CURRENT_DOMAIN} AS domain, if(${IS_REPEAT}, 'spend', type) AS type,
    if(${IS_REPEAT}, 0, micros) AS micros, if(${IS_REPEAT}, NULL, user_id) AS user_id
  ), if(${IS_REPEAT}, micros, NULL) AS credited_micros`;

/** For ingestion's table `batch`. */
export const RESPELL_BATCH = `UPDATE batch SET url = ${CURRENT_URL}, domain = ${CURRENT_DOMAIN}`;
