import { api, bodyOf } from '../../api/client';
import type { Import } from '../../api/types';
import { atCampaign } from '../campaign-data';

export interface ListUpload {
  readonly file: File | undefined;
  readonly mode: NonNullable<Import['mode']>;
  readonly charset: string;
  readonly column: string;
  readonly hasHeader: boolean;
}

/** By the name, because Windows tells the browser that a CSV file is an Excel workbook. */
export function mediaTypeOf(file: File | undefined): string {
  const name = file?.name.toLowerCase().replace(/\.gz$/, '') ?? '';
  if (name.endsWith('.json')) return 'application/json';
  return name.endsWith('.txt') ? 'text/plain' : 'text/csv';
}

export function startImport(
  id: string,
  { file, mode, charset, column, hasHeader }: ListUpload,
  flag?: 'dryRun' | 'allowShrink',
): Promise<Import> {
  if (file === undefined) throw new Error('Choose a file.');
  if (/\.xlsx?$/i.test(file.name))
    throw new Error('That is an Excel workbook. Save it as CSV, and upload that.');
  const type = mediaTypeOf(file);
  const layout = hasHeader ? { column: column.trim() || undefined } : ({ header: 'false' } as const);
  return bodyOf(
    api.POST('/v1/campaigns/{id}/audience/imports', {
      params: {
        ...atCampaign(id),
        query: { mode, ...(type === 'text/csv' && layout), ...(flag && { [flag]: 'true' }) },
      },
      headers: {
        'content-type': `${type}; charset=${charset}`,
        'content-encoding': /\.gz$/i.test(file.name) ? 'gzip' : undefined,
      },
      // The browser streams the file from disk, byte for byte.
      body: file.name,
      bodySerializer: () => file,
    }),
  );
}

export function isUnfinished(record: Import | undefined): boolean {
  return record?.status === 'queued' || record?.status === 'running';
}

export function wouldShrink({ errors }: Import): boolean {
  return errors.some(({ fix }) => fix?.remedy === 'allow_shrink');
}
