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

/** Whether the row is an order or a refund of one. These count once, whichever campaigns they are sent with. */
export function isOfOrder(row: string): string {
  return `${row}.type IN ('conversion', 'refund')`;
}

/**
 * What an id is unique within, besides time and the buyer. For most events that is the type and campaign. An instance
 * that has not seen a click before may judge it otherwise, so an invalid click is a click here.
 */
export function idScope(row: string): string {
  return `coalesce(${row}.charge, CASE ${row}.type
    WHEN 'conversion' THEN 'conversion'
    WHEN 'refund' THEN concat('refund/', ${row}.micros)
    WHEN 'invalid_click' THEN concat('click/', ${row}.campaign_id)
    ELSE concat(${row}.type, '/', ${row}.campaign_id) END)`;
}

/** The user of an order, since two tills may give out the same number. Null for any other event. */
export function buyerOf(row: string): string {
  return `if(${isOfOrder(row)}, ${row}.user_id, NULL)`;
}

/** Whether the row may be a copy of an erased order that has another id by now, and names nobody to show that. */
export function isOrderWithoutUser(row: string): string {
  return `(${isOfOrder(row)} AND ${row}.user_id IS NULL)`;
}

/**
 * The three ways in which two rows have the same id in the same scope, and do not name different buyers. They exclude
 * each other. Joining on each in turn stays quick when many buyers share an id, where their OR would compare all pairs.
 */
export function sameIdCases(first: string, second: string): string[] {
  // An erased order had a buyer, who can only be told from another by the value, or by being erased too.
  const onlyNamedBy = (named: string, other: string): string =>
    `${buyerOf(named)} IS NOT NULL AND ${other}.user_id IS NULL
     AND (${other}.erased IS NULL OR ${named}.erased IS NOT NULL OR ${named}.micros IS NOT DISTINCT FROM ${other}.micros)`;
  return [
    `${buyerOf(first)} IS NOT DISTINCT FROM ${buyerOf(second)}`,
    onlyNamedBy(first, second),
    onlyNamedBy(second, first),
  ].map((buyers) => `${first}.id = ${second}.id AND ${idScope(first)} = ${idScope(second)} AND ${buyers}`);
}

/** As `sameIdCases`, for files, where an event that has only gained or lost its campaign is no other event either. */
export function sameIdCasesInFiles(first: string, second: string): string[] {
  return [
    ...sameIdCases(first, second),
    `${first}.id = ${second}.id AND ${first}.type = ${second}.type AND NOT ${isOfOrder(first)}
     AND (${first}.campaign_id IS NULL) <> (${second}.campaign_id IS NULL)`,
  ];
}

/** Whether two rows are the very same stored event. `idOf` gives what to compare of each id. A value may be unknown. */
export function sameStoredEvent(
  first: string,
  second: string,
  idOf: (id: string) => string = String,
): string {
  return `${idOf(`${first}.id`)} = ${idOf(`${second}.id`)} AND ${first}.type = ${second}.type AND ${first}.at_ms = ${second}.at_ms
          AND ${first}.campaign_id IS NOT DISTINCT FROM ${second}.campaign_id AND coalesce(${first}.micros = ${second}.micros, true)`;
}

export function onSameDay(first: string, second: string): string {
  return `${first}.at_ms // ${DAY_MS} = ${second}.at_ms // ${DAY_MS}`;
}

export function nearAcrossMidnight(first: string, second: string): string {
  // Implied by the rest, but an equality lets the join hash on it.
  const nearestMidnight = (row: string): string => `(${row}.at_ms + ${DAY_MS / 2}) // ${DAY_MS}`;
  return `${first}.charge IS NULL AND ${nearestMidnight(first)} = ${nearestMidnight(second)}
          AND NOT ${onSameDay(first, second)} AND abs(${first}.at_ms - ${second}.at_ms) <= ${MIDNIGHT_WINDOW_MS}`;
}

export function isAnonymous(row: string): string {
  return PERSONAL_COLUMNS.map((column) => `${row}.${column} IS NULL`).join(' AND ');
}

/** Whether the stored row may have lost the person that the new row names. It is then no difference between them. */
export function hasLostPerson(stored: string, sent: string): string {
  return `(${isAnonymous(stored)} AND coalesce(${stored}.erased, ${sent}.erased) IS NOT NULL)`;
}

/**
 * What a row says besides its id, type and time, as a struct. `withoutPerson` is a condition for leaving the person out.
 * The senders of one order need not agree on its campaign, nor all know the person.
 */
export function detailsOf(row: string, withoutPerson: string = 'false'): string {
  const details = DETAIL_FIELDS.map(({ column }) => {
    const isPersonal = PERSONAL_COLUMNS.includes(column);
    const isLeftOut = [
      isPersonal && withoutPerson,
      (isPersonal || column === 'campaign_id') && isOfOrder(row),
    ];
    return `${column} := if(${isLeftOut.join(' OR ')}, NULL, ${row}.${column})`;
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
