import { chunk } from '#core';
import { ONCE_LEFT_ENCODED, REPEATED_SPEND } from '../../../events/index.js';
import type { PanelQuery } from '../../panels/panel-query.js';
import type { Statement } from './sql-client.js';

/** Athena takes 1,024 characters in a parameter. This many code points fit however they are quoted or counted. */
const CODE_POINTS_PER_PARAMETER = 250;

/** `respelled`, in Trino's dialect. A question mark is escaped, since Athena allows none between quotes. */
const DOMAIN = `nullif(trim(TRAILING '.' FROM domain), '')`;
const DECODED_URL = ONCE_LEFT_ENCODED.reduce(
  (sql, character) => `replace(${sql}, '${encodeURIComponent(character)}', '${character}')`,
  `regexp_replace(replace(url, '%', '%25'), '%25([0-9A-F]{2})', '%$1')`,
);
const URL = `IF(strpos(url, '%') > 0 AND NOT regexp_like(url, '[\\x3F#]'), ${DECODED_URL}, url)`;

/** The rows of `source` that a query matches, with their domains and pages in today's spelling. */
export function matchingEvents({ span, filters }: PanelQuery, source: string): Required<Statement> {
  const parameters: string[] = [];
  const bind = (value: string): string => {
    const pieces =
      value === ''
        ? ['']
        : chunk(Array.from(value), CODE_POINTS_PER_PARAMETER).map((piece) => piece.join(''));
    parameters.push(...pieces);
    return pieces.map(() => '?').join('||');
  };
  const conditions = [
    `type <> '${REPEATED_SPEND}'`,
    `at_ms >= ${span.fromMs} AND at_ms < ${span.toMs}`,
    ...filters.map(([column, values]) => `${column} IN (${values.map(bind).join(',')})`),
  ];
  const sql = `SELECT * FROM (
      SELECT at_ms, type, user_id, session_id, ${DOMAIN} AS domain, ${URL} AS url, category, device, campaign_id, micros
      FROM ${source})
    WHERE ${conditions.join(' AND ')}`;
  return { sql, parameters };
}
