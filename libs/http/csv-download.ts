import { Readable, pipeline } from 'node:stream';
import { StreamableFile } from '@nestjs/common';
import { stringify } from 'csv-stringify';
import { protectCell } from '#core';

/** `marked` is text that the caller has already made safe, by `protectCell` and by rules of its own. */
export type CsvCell = string | number | null | { readonly decimal: string } | { readonly marked: string };

/**
 * CSV that Excel opens correctly: a byte-order mark says that it is UTF-8, and text that would run as a formula
 * is marked as text. `fileName` is Endcap's own, never a user's.
 */
export function csvDownload(
  fileName: string,
  rows: Iterable<readonly CsvCell[]> | AsyncIterable<readonly CsvCell[]>,
): StreamableFile {
  const csv = stringify({
    bom: true,
    record_delimiter: 'windows',
    // Some locales split cells at semicolons and tabs, and what follows one could then start a formula.
    quoted_match: /[;\t\r\n]/,
    cast: {
      string: protectCell,
      object: (cell: { decimal?: string; marked?: string }) => cell.decimal ?? cell.marked ?? '',
    },
  });
  // A failure destroys `csv`, which cuts the response short.
  pipeline(Readable.from(rows), csv, () => undefined);
  return new StreamableFile(csv, {
    type: 'text/csv; charset=utf-8',
    disposition: `attachment; filename="${fileName}"`,
  });
}
