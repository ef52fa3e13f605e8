import type { DayRange } from '../files/catalog.js';
import type { EventFile } from '../files/file-rows.js';
import type { DaySpan } from './batch-sql.js';
import { MIDNIGHT_WINDOW_MS } from './event-identity.js';

/** The days to look in. An event just after midnight may repeat one just before it. */
export function daysAround(spans: readonly DaySpan[]): DayRange {
  const days = spans.map(({ day }) => day);
  return { first: Math.min(...days) - 1, last: Math.max(...days) + 1 };
}

/** The files with batches after `checkedThrough` that could hold one of this batch's ids. */
export function overlappingFiles(
  spans: readonly DaySpan[],
  files: readonly EventFile[],
  checkedThrough: number,
): EventFile[] {
  const wholeDays = new Set(spans.filter(({ firstOtherAt }) => firstOtherAt !== null).map(({ day }) => day));
  const windows = spans.flatMap((span) => [
    ...widened(span.firstOtherAt, span.lastOtherAt, MIDNIGHT_WINDOW_MS),
    // A spend that is delivered again has the same time.
    ...widened(span.firstSpendAt, span.lastSpendAt, 0),
  ]);
  return files.filter(
    ({ day, firstAt, lastAt, newestBatch }) =>
      newestBatch > checkedThrough &&
      (wholeDays.has(day) || windows.some(({ from, to }) => firstAt <= to && lastAt >= from)),
  );
}

function widened(first: bigint | null, last: bigint | null, byMs: number): { from: number; to: number }[] {
  return first === null ? [] : [{ from: Number(first) - byMs, to: Number(last) + byMs }];
}
