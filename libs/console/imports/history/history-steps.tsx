import { type ReactNode, useRef, useState } from 'react';
import { Button } from '../../ui/button';
import { Form } from '../../ui/form';
import { formatCountOf } from '../../ui/format';
import { Progress } from '../../ui/indicators';
import { Failure, Note } from '../../ui/states';
import { useDraft } from '../../ui/use-draft';
import { FileField } from '../file-fields';
import { useUpload } from '../use-upload';
import { HistoryOutcome } from './history-outcome';
import { FIRST_CHOICES, type HistoryUpload, startHistoryImport } from './history-upload';
import { ColumnFields, TypeFields } from './mapping-fields';
import { ReadingFields } from './reading-fields';

const FIELD_NAMES = {
  timeZone: 'Time zone',
  timeFormat: 'Time pattern',
  sheet: 'Sheet',
  where: 'The choice of rows',
};

/** Choose a file, match its columns and types until a dry run reads it, see the totals, and confirm. */
export function HistorySteps(): ReactNode {
  const [draft, bind, setDraft] = useDraft(FIRST_CHOICES);
  const [shownZone, setShownZone] = useState('UTC');
  const start: typeof startHistoryImport = async (sent, checked) => {
    const started = await startHistoryImport(sent, checked);
    setShownZone(sent.timeZone.trim() || 'UTC');
    return started;
  };
  const upload = useUpload<HistoryUpload>({
    draft,
    start,
    forgetFile: () => bind('file').onChange(undefined),
  });
  const { record, isBusy, isChecked } = upload;
  const isImported = record?.status === 'done' && !record.dryRun;
  const isOutdated = record?.status === 'done' && record.dryRun && !isChecked && !isBusy;
  const mayConfirm = isChecked && record?.status === 'done' && record.added > 0;

  const startAfresh = (file: File | undefined): void => {
    setDraft(({ timeZone }) => ({ ...FIRST_CHOICES, timeZone, file }));
    upload.reset();
  };
  // A mended file keeps what was chosen for it. Another file must not inherit that.
  const lastName = useRef<string>(undefined);
  const choose = (file: File | undefined): void => {
    const isAnother = file !== undefined && lastName.current !== undefined && file.name !== lastName.current;
    if (isAnother) startAfresh(file);
    else bind('file').onChange(file);
    lastName.current = file?.name ?? lastName.current;
  };
  const importAnother = (): void => {
    lastName.current = undefined;
    startAfresh(undefined);
    upload.form.current?.focus();
  };
  return (
    <Form ref={upload.form} tabIndex={-1} className="stack" onSubmit={upload.check}>
      <fieldset className="stack" disabled={isBusy} hidden={isImported}>
        <FileField
          hint="CSV, an .xlsx workbook or JSON Lines. It may be gzipped."
          accept=".csv,.tsv,.txt,.xlsx,.jsonl,.ndjson,.json,.gz"
          value={draft.file}
          onChange={choose}
        />
        <ReadingFields bind={bind} record={record} />
        {record && <ColumnFields bind={bind} record={record} />}
        {record && <TypeFields bind={bind} record={record} />}
      </fieldset>
      {upload.isSending && <Progress label={`Sending ${draft.file?.name}…`} />}
      {record && !upload.isSending && !isOutdated && <HistoryOutcome record={record} timeZone={shownZone} />}
      {isOutdated && upload.error === null && (
        <Note tone="info">Check the file again to see what this changes.</Note>
      )}
      <Failure error={upload.error} fieldNames={FIELD_NAMES} />
      <footer className="actions" hidden={isBusy}>
        {isImported ? (
          <Button key="another" onClick={importAnother}>
            Import another file
          </Button>
        ) : (
          <Button key="check" type="submit" look={mayConfirm ? 'plain' : 'primary'}>
            Check the file
          </Button>
        )}
        {mayConfirm && (
          <Button look="primary" onClick={upload.confirm}>
            Import {formatCountOf(record.added, 'event')}
          </Button>
        )}
      </footer>
    </Form>
  );
}
