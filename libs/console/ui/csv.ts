import { type CsvCell, SPREADSHEET_CSV } from '../../core/spreadsheet';
import { saveFile } from './save-file';

export type { CsvCell };

/** Adds the column `campaignName` to a table that has `campaignId`, if a known name says more than the id. */
export function withCampaignNames(
  [header = [], ...rows]: CsvCell[][],
  campaigns: ReadonlyMap<string, { name: string }>,
): CsvCell[][] {
  const column = header.indexOf('campaignId');
  const names = rows.map((row) => campaigns.get(row[column] as string)?.name ?? null);
  if (names.every((name, index) => name === null || name === rows[index]?.[column])) return [header, ...rows];
  return [[...header, 'campaignName'], ...rows.map((row, index) => [...row, names[index] ?? null])];
}

/** Saves rows that the page already holds, by the rules of the service's own CSV. */
export async function saveCsv(name: string, rows: CsvCell[][]): Promise<void> {
  const { stringify } = await import('csv-stringify/browser/esm/sync');
  saveFile(name, new Blob([stringify(rows, SPREADSHEET_CSV)], { type: 'text/csv' }));
}
