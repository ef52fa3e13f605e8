import { formatInstant, formatMoney } from '#core';
import { type Preview, columnsOf } from '../imports/index.js';
import type { EventTotals } from './event-totals.js';
import type { HistoryReader } from './history-reader.js';

// A preview is stored in its job's row, which has 64 KB for it and the errors together.
const MAX_SAMPLE_BYTES = 16_000;
const MAX_HEADING_BYTES = 8000;
const MAX_TYPE_BYTES = 6000;

/** The columns and types that were found, which a failed import shows too. */
export function previewOfLayout({ columns, types }: HistoryReader): Preview {
  const ignored = new Set(columns.ignored);
  const read = [...columns.headings].filter((heading) => !ignored.has(heading));
  const shown = [...read, ...firstWithin(columns.ignored, MAX_HEADING_BYTES)];
  return {
    columns: columnsOf(shown, [...read.keys()]),
    mapping: { fields: Object.fromEntries(columns.found), types: firstWithin(types.found, MAX_TYPE_BYTES) },
  };
}

export function previewOfEvents(reader: HistoryReader, totals: EventTotals | undefined): Preview {
  const sample = reader.sample.map(({ id, at, type, micros, ...rest }) => ({
    id: reader.hasIds ? id : undefined,
    at: formatInstant(at),
    type,
    ...rest,
    value: micros && formatMoney(BigInt(micros)),
  }));
  return {
    ...previewOfLayout(reader),
    sample: firstWithin(sample, MAX_SAMPLE_BYTES),
    totals: {
      events: totals?.events ?? 0,
      byType: totals?.byType ?? {},
      revenue: formatMoney(totals?.revenue ?? 0n),
      ...(totals?.withoutValue ? { withoutValue: totals.withoutValue } : {}),
      from: totals ? formatInstant(totals.firstAt) : null,
      to: totals ? formatInstant(totals.lastAt) : null,
    },
  };
}

function firstWithin<Item>(items: readonly Item[], maxBytes: number): Item[] {
  let bytes = 0;
  return items.filter((item) => (bytes += Buffer.byteLength(JSON.stringify(item))) <= maxBytes);
}

/** Every row of the file that added no event, by cause. */
export function countSkipped(
  { skipped, rows }: HistoryReader,
  events: number,
  added: number,
): Record<string, number> {
  const counts = { ...skipped.counts, repeated: rows - events, alreadyStored: events - added };
  return Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0));
}
