import { DAY_MS, HOUR_MS } from '#core';
import { DETAIL_FIELDS } from '../fields/index.js';
import { respelled } from '../intake/page-address.js';

// When two rows are one event, in DuckDB's SQL. Each argument is the alias of a table with an events file's columns.

/** A sender that stamps its retry anew may put it on the other side of midnight. */
export const MIDNIGHT_WINDOW_MS = HOUR_MS;

const CONTENTS = ['at_ms', ...DETAIL_FIELDS.map(({ column }) => column)];

/**
 * The id that stands in for one that an erasure had to remove. It is the same each time, and the same for its own
 * result, so it names an event before and after any erasure. It takes the erasure gate's salt in `$salt`.
 */
export function lastingId(id: string): string {
  return `if(regexp_full_match(${id}, 'erased:[0-9a-f]{32}'), ${id}, 'erased:' || md5($salt || '/' || ${id}))`;
}

/** What an id is unique within, besides time: its type and campaign, or for a spend its charge. */
export function idScope(row: string): string {
  return `coalesce(${row}.charge, concat(${row}.type, '/', ${row}.campaign_id))`;
}

/** The same id in the same scope, at any time. */
export function sameId(first: string, second: string): string {
  return `${first}.id = ${second}.id AND ${idScope(first)} = ${idScope(second)}`;
}

export function repeatsInDay(first: string, second: string): string {
  return `${sameId(first, second)} AND ${first}.at_ms // ${DAY_MS} = ${second}.at_ms // ${DAY_MS}`;
}

export function repeatsAcrossMidnight(first: string, second: string): string {
  // Implied by the rest, but an equality lets the join hash on it.
  const nearestMidnight = (row: string): string => `(${row}.at_ms + ${DAY_MS / 2}) // ${DAY_MS}`;
  return `${sameId(first, second)} AND ${first}.charge IS NULL AND ${nearestMidnight(first)} = ${nearestMidnight(second)}
          AND ${first}.at_ms // ${DAY_MS} <> ${second}.at_ms // ${DAY_MS} AND abs(${first}.at_ms - ${second}.at_ms) <= ${MIDNIGHT_WINDOW_MS}`;
}

/** Whether two rows with the same id say different things, their time included. A page's spelling is no difference. */
export function differentContents(first: string, second: string): string {
  const contentsOf = (row: string): string =>
    CONTENTS.map((column) => respelled(column, `${row}.${column}`)).join(', ');
  return `(${contentsOf(first)}) IS DISTINCT FROM (${contentsOf(second)})`;
}
