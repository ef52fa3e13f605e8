import type { DayRange } from '../files/catalog.js';
import type { EventFile } from '../files/file-rows.js';
import type { DaySpan } from './batch-sql.js';
import { MIDNIGHT_WINDOW_MS } from './event-identity.js';

interface Window {
  readonly from: number;
  readonly to: number;
}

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
  const windows = spans.flatMap((span) => widened(span.firstOtherAt, span.lastOtherAt, MIDNIGHT_WINDOW_MS));
  return files.filter(
    (file) =>
      file.newestBatch > checkedThrough &&
      (wholeDays.has(file.day) || touches(file, windows) || mayHoldSpendsOf(spans, file)),
  );
}

/** A spend that is delivered again has the same time. */
export function mayHoldSpendsOf(spans: readonly DaySpan[], file: EventFile): boolean {
  return spans.some(({ firstSpendAt, lastSpendAt }) => touches(file, widened(firstSpendAt, lastSpendAt, 0)));
}

function touches({ firstAt, lastAt }: EventFile, windows: readonly Window[]): boolean {
  return windows.some(({ from, to }) => firstAt <= to && lastAt >= from);
}

function widened(first: bigint | null, last: bigint | null, byMs: number): Window[] {
  return first === null ? [] : [{ from: Number(first) - byMs, to: Number(last) + byMs }];
}
