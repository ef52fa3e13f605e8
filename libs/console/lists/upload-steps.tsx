import { type ReactNode, useEffect, useState } from 'react';
import { hasCode } from '../api/api-error';
import { NO_FILE } from '../imports/file-body';
import { useUpload } from '../imports/use-upload';
import { Button } from '../ui/button';
import { DialogFoot, useCloseDialog } from '../ui/dialog';
import { Checkbox, Form } from '../ui/form';
import { Progress } from '../ui/indicators';
import { useDraft } from '../ui/use-draft';
import { ImportOutcome, doubtAbout } from './import-outcome';
import { type ListUpload, startListImport } from './list-upload';
import { UploadFields } from './upload-fields';
import { OWNERS, type UserList } from './user-list';

const FIRST_CHOICES: ListUpload = {
  ...NO_FILE,
  mode: 'replace',
  column: '',
  hasHeader: true,
  skipEmpty: false,
  allowUntargeted: false,
};

/** Choose a file, see what a dry run makes of it, confirm, and watch the real import. */
export function UploadSteps({ list }: { list: UserList }): ReactNode {
  const close = useCloseDialog();
  const [draft, bind] = useDraft<ListUpload>({ ...FIRST_CHOICES, mode: list.isOptOut ? 'add' : 'replace' });
  const [hasConsented, setConsented] = useState(false);
  const [isIgnored, setIgnored] = useState(list.isIgnored);
  const upload = useUpload({
    draft,
    start: (sent, checked) => {
      setConsented(false);
      // A refusal may mean that the page is out of date.
      return startListImport(list, sent, checked).finally(() => void OWNERS[list.owner].refresh());
    },
    forgetFile: () => bind('file').onChange(undefined),
  });
  const { record, form, isSending, isBusy, isChecked } = upload;
  const isChoosing = !isBusy && (record === undefined || (record.dryRun && !isChecked));
  const doubt = isChecked ? doubtAbout(record, list) : undefined;
  const mayConfirm = isChecked && (doubt !== undefined || record?.status === 'done');
  if (!isIgnored && hasCode(upload.error, 'not_targeted')) setIgnored(true);
  useEffect(() => {
    if (isChoosing) form.current?.querySelector('input')?.focus();
  }, [isChoosing, form]);

  return (
    <Form ref={form} tabIndex={-1} className="stack" onSubmit={upload.check}>
      <div className="stack" hidden={!isChoosing}>
        <UploadFields bind={bind} isIgnored={isIgnored} />
      </div>
      {isSending && <Progress label={`Sending ${draft.file?.name}…`} />}
      {record && !isChoosing && !isSending && <ImportOutcome record={record} list={list} />}
      {doubt && <Checkbox label={doubt.consent} value={hasConsented} onChange={setConsented} />}
      <DialogFoot error={upload.error} fieldNames={{ column: 'The column with the IDs' }}>
        <Button onClick={close}>{isChoosing || (record?.dryRun && !isSending) ? 'Cancel' : 'Close'}</Button>
        {!isBusy && !isChoosing && (mayConfirm || record?.status === 'failed') && (
          <Button onClick={upload.reset}>Back</Button>
        )}
        {isChoosing && (
          <Button type="submit" look="primary">
            Check the file
          </Button>
        )}
        {mayConfirm && (
          <Button
            look={doubt ? 'danger' : 'primary'}
            disabled={doubt && !hasConsented}
            onClick={upload.confirm}
          >
            Confirm
          </Button>
        )}
      </DialogFoot>
    </Form>
  );
}
