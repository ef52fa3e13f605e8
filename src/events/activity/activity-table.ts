import { Temporal } from 'temporal-polyfill';
import type { TableDefinition } from '#aws';
import { timeKey } from '#core';
import type { ShownEvent } from '../fields/index.js';
import { ACTIVITY_TYPES } from './activity-event.js';

const MONTHS_KEPT = 13;

/** Which events are a user's activity, in DuckDB's SQL. */
export function activityCondition(nowMs: number): string {
  return `type IN ('${ACTIVITY_TYPES.join("', '")}') AND user_id IS NOT NULL AND at_ms >= ${activitySince(nowMs)}`;
}

/** An event's sort key among its user's. Refunds of one order are told apart by their values. */
export function activityPosition({
  at,
  type,
  id,
  campaignId = '',
  value,
}: ShownEvent & { campaignId?: string }): string {
  return timeKey(Date.parse(at), `${type}/${campaignId}#${id}${type === 'refund' ? `#${value}` : ''}`);
}

export function activitySince(nowMs: number): number {
  return utc(nowMs).subtract({ months: MONTHS_KEPT }).epochMilliseconds;
}

/** One table for each UTC month, so that a month is dropped whole rather than deleted row by row. */
export function activityTable(instantMs: number): TableDefinition {
  return {
    name: `activity-${new Date(instantMs).toISOString().slice(0, 7)}`,
    key: ['userId', 'position'],
    isTemporary: true,
  };
}

/** The tables from `newest` to `oldest` months ago. */
export function activityTables(
  nowMs: number,
  newest: number = -1,
  oldest: number = MONTHS_KEPT,
): TableDefinition[] {
  return Array.from({ length: oldest - newest + 1 }, (_, index) =>
    activityTable(utc(nowMs).subtract({ months: newest + index }).epochMilliseconds),
  );
}

/** The tables that are due to be dropped, newest first. It goes back two years, in case no worker has run for long. */
export function expiredActivityTables(nowMs: number): TableDefinition[] {
  return activityTables(nowMs, MONTHS_KEPT + 1, MONTHS_KEPT + 24);
}

function utc(instantMs: number): Temporal.ZonedDateTime {
  return Temporal.Instant.fromEpochMilliseconds(instantMs).toZonedDateTimeISO('UTC');
}
