import type { ReactNode } from 'react';
import { Checkbox, Field, SelectField, TextField } from '../../ui/form';
import type { Bind } from '../../ui/use-draft';
import { type ListUpload, mediaTypeOf } from './list-upload';

export const MODES: Record<ListUpload['mode'], string> = {
  replace: 'Replace the list',
  add: 'Add to the list',
  remove: 'Remove from the list',
};

const CHARSETS: Record<string, string> = {
  'utf-8': 'Unicode (UTF-8)',
  shift_jis: 'Japanese Excel (Shift JIS)',
  'windows-1252': 'Western Excel (Windows-1252)',
};

export function UploadFields({ upload, bind }: { upload: ListUpload; bind: Bind<ListUpload> }): ReactNode {
  return (
    <>
      <Field label="File" hint="CSV, a .txt file with one user ID a line, or JSON. It may be gzipped.">
        {(control) => (
          <input
            {...control}
            type="file"
            required
            accept=".csv,.tsv,.txt,.json,.gz"
            onChange={(event) => bind('file').onChange(event.target.files?.[0])}
          />
        )}
      </Field>
      <div className="pair">
        <SelectField label="What to do" options={MODES} {...bind('mode')} />
        <SelectField label="Encoding" options={CHARSETS} {...bind('charset')} />
        {mediaTypeOf(upload.file) === 'text/csv' && (
          <>
            <TextField
              label="Column with the IDs"
              placeholder="user_id"
              disabled={!upload.hasHeader}
              {...bind('column')}
            />
            <Checkbox
              label="Has a header row"
              hint="Without one, the first column is read."
              {...bind('hasHeader')}
            />
          </>
        )}
      </div>
      <small>Nothing changes until you have seen the counts and confirmed.</small>
    </>
  );
}
