import { type CsvCell, SPREADSHEET_CSV } from '../../core/spreadsheet';
import { saveFile } from './save-file';

export type { CsvCell };

/** Saves rows that the page already holds, by the rules of the service's own CSV. */
export async function saveCsv(name: string, rows: CsvCell[][]): Promise<void> {
  const { stringify } = await import('csv-stringify/browser/esm/sync');
  saveFile(name, new Blob([stringify(rows, SPREADSHEET_CSV)], { type: 'text/csv' }));
}
