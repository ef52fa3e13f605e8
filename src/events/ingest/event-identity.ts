import { DAY_MS, HOUR_MS } from '#core';
import { DETAIL_FIELDS } from '../fields/index.js';

// When two rows are one event, in DuckDB's SQL. Ingestion, history imports and reverts all take their rules from here.
// An argument is the alias of a table with an event file's columns, unless it says otherwise.

/** A sender that stamps its retry anew may put it on the other side of midnight. */
export const MIDNIGHT_WINDOW_MS = HOUR_MS;

/** The columns that an erasure empties. */
export const PERSONAL_COLUMNS: readonly string[] = ['user_id', 'session_id'];

/**
 * The id that stands in for one that an erasure had to remove. It is the same each time, and the same for its own
 * result, so it names an event before and after any erasure. `id` is an expression, and `$salt` the erasure gate's salt.
 */
export function lastingId(id: string): string {
  return `if(regexp_full_match(${id}, 'erased:[0-9a-f]{32}'), ${id}, 'erased:' || md5($salt || '/' || ${id}))`;
}

/** Whether an erasure would replace the row's id, as made from a person's. A spend's id belongs to the ledger, and stays. */
export function hasPersonalId(row: string): string {
  const isContained = PERSONAL_COLUMNS.map((column) => `contains(${row}.id, ${row}.${column})`);
  return `(${row}.charge IS NULL AND (${isContained.join(' OR ')}))`;
}

/** What an id is unique within, besides time: its type and campaign, or for a spend its charge. */
export function idScope(row: string): string {
  return `coalesce(${row}.charge, concat(${row}.type, '/', ${row}.campaign_id))`;
}

/** The same id in the same scope, at any time. */
export function sameId(first: string, second: string): string {
  return `${first}.id = ${second}.id AND ${idScope(first)} = ${idScope(second)}`;
}

/** In files, an id under another campaign is another event, but one that has only gained or lost its campaign is not. */
export function sameIdInFiles(first: string, second: string): string {
  return `${first}.id = ${second}.id AND ${first}.type = ${second}.type
          AND coalesce(${first}.campaign_id = ${second}.campaign_id, true)`;
}

/** Whether two rows are the very same stored event. `idOf` gives what to compare of each id. */
export function sameStoredEvent(
  first: string,
  second: string,
  idOf: (id: string) => string = String,
): string {
  return `${idOf(`${first}.id`)} = ${idOf(`${second}.id`)} AND ${first}.type = ${second}.type AND ${first}.at_ms = ${second}.at_ms
          AND ${first}.campaign_id IS NOT DISTINCT FROM ${second}.campaign_id`;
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

export function isAnonymous(row: string): string {
  return PERSONAL_COLUMNS.map((column) => `${row}.${column} IS NULL`).join(' AND ');
}

/** Whether the stored row may have lost the person that the new row names. It is then no difference between them. */
export function hasLostPerson(stored: string, sent: string): string {
  return `(${isAnonymous(stored)} AND coalesce(${stored}.erased, ${sent}.erased) IS NOT NULL)`;
}

/** What a row says besides its id, type and time, as a struct. `withoutPerson` is a condition for leaving the person out. */
export function detailsOf(row: string, withoutPerson: string = 'false'): string {
  const details = DETAIL_FIELDS.map(({ column }) => {
    const value = `${row}.${column}`;
    return `${column} := ${PERSONAL_COLUMNS.includes(column) ? `if(${withoutPerson}, NULL, ${value})` : value}`;
  });
  return `struct_pack(${details.join(', ')})`;
}

export function sameDetails(stored: string, sent: string): string {
  return `${detailsOf(stored)} IS NOT DISTINCT FROM ${detailsOf(sent, hasLostPerson(stored, sent))}`;
}

/** Whether a new row says anything else than the stored one with its id, its time included. */
export function differentContents(stored: string, sent: string): string {
  return `NOT (${stored}.at_ms = ${sent}.at_ms AND ${sameDetails(stored, sent)})`;
}
