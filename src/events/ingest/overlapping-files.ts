import type { DayRange } from '../files/catalog.js';
import type { EventFile } from '../files/file-rows.js';
import { SPEND_ID_MEMORY_MS } from '../intake/stored-event.js';
import type { DaySpan } from './batch-sql.js';

/** The days to look in. A spend just after midnight may repeat one just before it. */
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
  const wholeDays = new Set(spans.filter(({ hasOthers }) => hasOthers).map(({ day }) => day));
  const spendWindows = spans
    .filter(({ firstSpendAt }) => firstSpendAt !== null)
    .map(({ firstSpendAt, lastSpendAt }) => ({
      from: Number(firstSpendAt) - SPEND_ID_MEMORY_MS,
      to: Number(lastSpendAt) + SPEND_ID_MEMORY_MS,
    }));
  return files.filter(
    ({ day, firstAt, lastAt, newestBatch }) =>
      newestBatch > checkedThrough &&
      (wholeDays.has(day) || spendWindows.some(({ from, to }) => firstAt <= to && lastAt >= from)),
  );
}
