import { api, bodyOf } from '../api/client';
import type { Import } from '../api/types';
import { type ChosenFile, extensionOf, fileBody, fileQuery } from '../imports/file-body';
import { flag, needs } from '../imports/import-data';
import { OWNERS, type UserList } from './user-list';

export interface ListUpload extends ChosenFile {
  readonly mode: NonNullable<Import['mode']>;
  readonly column: string;
  readonly hasHeader: boolean;
  readonly skipEmpty: boolean;
  readonly allowUntargeted: boolean;
}

export function isJson(file: File | undefined): boolean {
  return extensionOf(file) === 'json';
}

function textTypeOf({ file, hasHeader }: ListUpload): string {
  if (isJson(file)) return 'application/json';
  // The service knows a table by its header, so a .txt file that has none must be sent as one.
  return extensionOf(file) === 'txt' && hasHeader ? 'text/plain' : 'text/csv';
}

/** Without `checked`, a dry run. With it, an import that fails if the list has changed since that dry run. */
export async function startListImport(
  { owner, id }: UserList,
  upload: ListUpload,
  checked?: Import,
): Promise<Import> {
  const { file, mode, column, hasHeader } = upload;
  const layout = hasHeader ? { column: column.trim() || undefined } : ({ header: 'false' } as const);
  const query = {
    mode,
    ...fileQuery(upload),
    ...(!isJson(file) && layout),
    skipEmpty: flag(upload.skipEmpty),
    allowUntargeted: flag(upload.allowUntargeted),
    dryRun: flag(checked === undefined),
    allowShrink: flag(needs(checked, 'allow_shrink')),
    ifVersion: checked?.baseVersion?.toString(),
  };
  const body = await fileBody(upload, textTypeOf(upload));
  return bodyOf(api.POST(OWNERS[owner].imports, { params: { path: { id }, query }, ...body }));
}
