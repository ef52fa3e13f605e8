import { type ReactNode, useEffect, useRef } from 'react';
import { Field, SelectField, TextField } from '../ui/form';
import type { Bind } from '../ui/use-draft';
import { type ChosenFile, isWorkbook } from './file-body';

const CHARSETS: Record<string, string> = {
  'utf-8': 'Unicode (UTF-8)',
  shift_jis: 'Japanese Excel (Shift JIS)',
  'windows-1252': 'Western Excel (Windows-1252)',
};

interface FileFieldProps {
  readonly hint: string;
  readonly accept: string;
  readonly value: File | undefined;
  readonly onChange: (file: File | undefined) => void;
}

export function FileField({ hint, accept, value, onChange }: FileFieldProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (value === undefined && input.current !== null) input.current.value = '';
  }, [value]);
  return (
    <Field label="File" hint={hint}>
      {(control) => (
        <input
          {...control}
          ref={input}
          type="file"
          required
          accept={accept}
          // Otherwise choosing the same file again, once it is mended, would count as no change.
          onClick={() => onChange(undefined)}
          onChange={(event) => onChange(event.target.files?.[0])}
        />
      )}
    </Field>
  );
}

const HIDDEN_ROWS = { '': 'Stop if there are any', skip: 'Skip them', read: 'Read them too' };

/** A workbook's sheet and hidden rows, or the encoding of any other file. */
export function FormatField<Draft extends ChosenFile>({ bind }: { bind: Bind<Draft> }): ReactNode {
  if (!isWorkbook(bind('file').value))
    return <SelectField label="Encoding" options={CHARSETS} {...bind('charset')} />;
  return (
    <>
      <TextField label="Sheet" placeholder="The only filled one" {...bind('sheet')} />
      <SelectField<Draft['hiddenRows']>
        label="Hidden or filtered rows"
        options={HIDDEN_ROWS as Record<Draft['hiddenRows'], string>}
        {...bind('hiddenRows')}
      />
    </>
  );
}

export function WhereFields<Draft extends ChosenFile>({ bind }: { bind: Bind<Draft> }): ReactNode {
  return (
    <>
      <TextField label="Only rows where the column" placeholder="Every row" {...bind('whereHeading')} />
      <TextField
        label="Has the value"
        disabled={bind('whereHeading').value.trim() === ''}
        {...bind('whereValue')}
      />
    </>
  );
}
