import { skipToken, useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { POLL_MS } from '../../api/cache';
import { api, bodyOf } from '../../api/client';
import { Button } from '../../ui/button';
import { useCloseDialog } from '../../ui/dialog';
import { Checkbox, Form } from '../../ui/form';
import { Progress } from '../../ui/indicators';
import { Failure } from '../../ui/states';
import { useDraft } from '../../ui/use-draft';
import { refreshCampaigns } from '../campaign-data';
import { ImportOutcome } from './import-outcome';
import { type ListUpload, isUnfinished, startImport, wouldShrink } from './list-upload';
import { UploadFields } from './upload-fields';

const FIRST_CHOICES: ListUpload = {
  file: undefined,
  mode: 'replace',
  charset: 'utf-8',
  column: '',
  hasHeader: true,
};

/** Choose a file, see what a dry run makes of it, confirm, and watch the real import. */
export function UploadSteps({ campaignId }: { campaignId: string }): ReactNode {
  const close = useCloseDialog();
  const [upload, bind] = useDraft(FIRST_CHOICES);
  const [allowShrink, setAllowShrink] = useState(false);
  const sending = useMutation({
    mutationFn: (flag?: 'dryRun' | 'allowShrink') => startImport(campaignId, upload, flag),
    onSuccess: () => void refreshCampaigns(),
  });
  const id = sending.data?.id;
  const { data: record, error } = useQuery({
    queryKey: ['import', id],
    queryFn:
      id === undefined ? skipToken : () => bodyOf(api.GET('/v1/imports/{id}', { params: { path: { id } } })),
    initialData: sending.data,
    refetchInterval: ({ state }) => isUnfinished(state.data) && POLL_MS,
  });
  const isChoosing = record === undefined && !sending.isPending;
  const isBusy = sending.isPending || isUnfinished(record);
  const needsConsent = record?.dryRun === true && wouldShrink(record);
  const mayConfirm = needsConsent || (record?.dryRun === true && record.status === 'done');

  // Each step replaces the buttons of the one before, which would leave the focus nowhere.
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (!isChoosing) form.current?.focus();
    else form.current?.querySelector('input')?.focus();
  }, [isChoosing, isBusy]);

  const check = (): void => {
    setAllowShrink(false);
    sending.mutate('dryRun');
  };
  return (
    <Form ref={form} tabIndex={-1} className="stack" onSubmit={check}>
      <div className="stack" hidden={!isChoosing}>
        <UploadFields upload={upload} bind={bind} />
      </div>
      {sending.isPending && <Progress label={`Sending ${upload.file?.name}…`} />}
      {record && <ImportOutcome record={record} />}
      {needsConsent && (
        <Checkbox
          label="Yes, shrink the list by more than half"
          value={allowShrink}
          onChange={setAllowShrink}
        />
      )}
      <Failure error={sending.error ?? error} />
      <footer className="actions">
        <Button onClick={close}>{isChoosing || record?.dryRun ? 'Cancel' : 'Close'}</Button>
        {!isBusy && (mayConfirm || record?.status === 'failed') && (
          <Button onClick={() => sending.reset()}>Back</Button>
        )}
        {isChoosing && (
          <Button type="submit" look="primary">
            Check the file
          </Button>
        )}
        {mayConfirm && (
          <Button
            look={needsConsent ? 'danger' : 'primary'}
            disabled={needsConsent && !allowShrink}
            onClick={() => sending.mutate(needsConsent ? 'allowShrink' : undefined)}
          >
            Confirm
          </Button>
        )}
      </footer>
    </Form>
  );
}
