import type { ReactNode } from 'react';
import { FileField, FormatField, WhereFields } from '../imports/file-fields';
import { Checkbox, SelectField, TextField } from '../ui/form';
import type { Bind } from '../ui/use-draft';
import { type ListUpload, isJson } from './list-upload';

export const MODES: Record<ListUpload['mode'], string> = {
  replace: 'Replace the list',
  add: 'Add to the list',
  remove: 'Remove from the list',
};

export function UploadFields({
  bind,
  isIgnored,
}: {
  bind: Bind<ListUpload>;
  isIgnored?: boolean;
}): ReactNode {
  return (
    <>
      <FileField
        hint="CSV, an .xlsx workbook, a .txt file with one user ID a line, or JSON. It may be gzipped."
        accept=".csv,.tsv,.txt,.xlsx,.json,.gz"
        {...bind('file')}
      />
      <div className="pair">
        <SelectField label="What to do" options={MODES} {...bind('mode')} />
        <FormatField bind={bind} />
        {!isJson(bind('file').value) && (
          <>
            <TextField
              label="Column with the IDs"
              placeholder="user_id"
              disabled={!bind('hasHeader').value}
              {...bind('column')}
            />
            <Checkbox
              label="Has a header row"
              hint="Without one, the first column is read."
              {...bind('hasHeader')}
            />
            <WhereFields bind={bind} />
          </>
        )}
      </div>
      <Checkbox label="Skip rows without an ID" {...bind('skipEmpty')} />
      {isIgnored && (
        <Checkbox
          label="Store the list for later"
          hint="This campaign is not targeted, so it reaches everyone until you make it so."
          {...bind('allowUntargeted')}
        />
      )}
      <small>Nothing changes until you have seen the counts and confirmed.</small>
    </>
  );
}
