import { StreamableFile } from '@nestjs/common';
import { type CsvCell, csvDownload } from '#http';
import { writeColumn } from '#tabular';
import { WORKBOOK_TYPE } from '../../imports/index.js';
import type { ListDownloadQuery } from './list-schemas.js';
import { markForCsv, markForWorkbook } from './listed-id.js';

const HEADING = 'user_id';

/** A file that imports again unchanged. `listName` is Endcap's own, never a user's. */
export function listDownload(
  listName: string,
  { format, version }: ListDownloadQuery,
  batches: AsyncIterable<string[]>,
): StreamableFile {
  const name = version === undefined ? listName : `${listName}-v${version}`;
  if (format === 'csv') return csvDownload(`${name}.csv`, csvRows(batches));
  return new StreamableFile(writeColumn(HEADING, workbookCells(batches)), {
    type: WORKBOOK_TYPE,
    disposition: `attachment; filename="${name}.xlsx"`,
  });
}

async function* csvRows(batches: AsyncIterable<string[]>): AsyncGenerator<CsvCell[]> {
  yield [HEADING];
  for await (const ids of batches) for (const id of ids) yield [{ marked: markForCsv(id) }];
}

async function* workbookCells(batches: AsyncIterable<string[]>): AsyncGenerator<string[]> {
  for await (const ids of batches) yield ids.map(markForWorkbook);
}
