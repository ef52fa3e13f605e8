import { skipToken, useQuery } from '@tanstack/react-query';
import { type RefObject, useEffect, useRef, useState } from 'react';
import { isPassing } from '../api/api-error';
import { POLL_MS } from '../api/cache';
import { api, bodyOf } from '../api/client';
import type { Import } from '../api/types';
import { useSubmission } from '../ui/use-submission';
import { ChangedFileError } from './file-body';
import { isUnfinished, refreshImports } from './import-data';

const UNANSWERED =
  'No answer came, so the import may or may not have started. Check the file again to see what is left to do.';

interface UploadOptions<Draft> {
  readonly draft: Draft;
  /** Starts a dry run, or with `checked` the import that this dry run has shown. */
  readonly start: (draft: Draft, checked?: Import) => Promise<Import>;
  readonly forgetFile: () => void;
}

export interface Upload {
  /** The latest dry run or import, followed to its end. */
  readonly record: Import | undefined;
  readonly isSending: boolean;
  readonly isBusy: boolean;
  /** Whether `record` is an ended dry run of just this draft, and nothing has been sent since. */
  readonly isChecked: boolean;
  readonly error: Error | null;
  /** Takes the focus at each step, whose buttons replace those of the one before. */
  readonly form: RefObject<HTMLFormElement | null>;
  readonly check: () => void;
  readonly confirm: () => void;
  readonly reset: () => void;
}

/** Takes a file through a dry run to its import. Only what has been checked can be confirmed, and only once. */
export function useUpload<Draft>({ draft, start, forgetFile }: UploadOptions<Draft>): Upload {
  const [sent, setSent] = useState<{ draft: Draft; started: Import }>();
  const sending = useSubmission(async (checked: Import | undefined) => {
    try {
      setSent({ draft, started: await start(draft, checked) });
    } catch (error) {
      if (error instanceof ChangedFileError) forgetFile();
      throw checked !== undefined && isPassing(error) ? new Error(UNANSWERED) : error;
    } finally {
      void refreshImports();
    }
  });
  const id = sent?.started.id;
  const { data: record, error } = useQuery({
    queryKey: ['import', id],
    queryFn:
      id === undefined ? skipToken : () => bodyOf(api.GET('/v1/imports/{id}', { params: { path: { id } } })),
    initialData: sent?.started,
    refetchInterval: ({ state }) => isUnfinished(state.data) && POLL_MS,
  });
  const isBusy = sending.isPending || isUnfinished(record);
  const isChecked = !isBusy && record?.dryRun === true && sent?.draft === draft && sending.error === null;

  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (isBusy) form.current?.focus({ preventScroll: true });
    // The fields that a check adds can push its verdict out of sight.
    else form.current?.querySelector('.note')?.scrollIntoView({ block: 'nearest' });
  }, [isBusy]);

  return {
    record,
    isSending: sending.isPending,
    isBusy,
    isChecked,
    error: sending.error ?? error,
    form,
    check: () => {
      if (!isBusy) sending.submit(undefined);
    },
    confirm: () => {
      if (isChecked) sending.submit(record);
    },
    reset: () => {
      setSent(undefined);
      sending.reset();
    },
  };
}
