import { Readable, pipeline } from 'node:stream';
import { StreamableFile } from '@nestjs/common';
import { stringify } from 'csv-stringify';
import { type CsvCell, SPREADSHEET_CSV } from '#core';

export type { CsvCell };

/** CSV for a spreadsheet. `fileName` is Endcap's own, never a user's. */
export function csvDownload(
  fileName: string,
  rows: Iterable<readonly CsvCell[]> | AsyncIterable<readonly CsvCell[]>,
): StreamableFile {
  const csv = stringify(SPREADSHEET_CSV);
  // A failure destroys `csv`, which cuts the response short.
  pipeline(Readable.from(rows), csv, () => undefined);
  return new StreamableFile(csv, {
    type: 'text/csv; charset=utf-8',
    disposition: `attachment; filename="${fileName}"`,
  });
}
