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

/** A workbook's sheet, or the encoding of any other file. */
export function FormatField<Draft extends ChosenFile>({ bind }: { bind: Bind<Draft> }): ReactNode {
  return isWorkbook(bind('file').value) ? (
    <TextField label="Sheet" placeholder="The only filled one" {...bind('sheet')} />
  ) : (
    <SelectField label="Encoding" options={CHARSETS} {...bind('charset')} />
  );
}
