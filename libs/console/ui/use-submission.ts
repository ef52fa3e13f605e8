import { useMutation } from '@tanstack/react-query';
import { createContext, use, useEffect, useRef } from 'react';
import { hasCode, hasUnknownOutcome } from '../api/api-error';
import { newRequestId } from '../api/client';
import { announceFailure } from './announcements';

/** What a write must know to be tried again safely. */
export interface Attempt {
  /** The same until the write succeeds: its `Idempotency-Key`. */
  readonly requestId: string;
  /** Whether an earlier try got no clear answer, and so may have taken effect. */
  readonly mayHaveLanded: boolean;
}

export interface Submission<Input> {
  readonly submit: (input: Input) => void;
  readonly isPending: boolean;
  readonly error: Error | null;
  readonly reset: () => void;
}

/** What the user set out to do, by which a late failure is introduced. */
export const TaskContext = createContext<string | undefined>(undefined);

export const CHANGED_SINCE_TRY =
  'This has changed since you opened it, perhaps by your earlier try. Close this to see how it stands.';

const firstAttempt = (): Attempt => ({ requestId: newRequestId(), mayHaveLanded: false });

/** After a lost answer, the change that is in the way is most likely the user's own. */
function reword(error: unknown, { mayHaveLanded }: Attempt): unknown {
  if (!mayHaveLanded) return error;
  if (hasCode(error, 'idempotency_key_reused') || hasCode(error, 'id_conflict'))
    return new Error(
      'Your earlier try went through, without what you have changed since. Close this to see it.',
    );
  if (hasCode(error, 'precondition_failed')) return new Error(CHANGED_SINCE_TRY);
  return error;
}

/** A write that is not sent again while it is under way. If its form has gone by the time it fails, a toast says so. */
export function useSubmission<Input = void>(
  action: (input: Input, attempt: Attempt) => Promise<unknown>,
): Submission<Input> {
  const task = use(TaskContext);
  // Not state, which a second click can come too soon to see.
  const isUnderway = useRef(false);
  const retry = useRef<Attempt>(undefined);
  const isShown = useRef(false);
  useEffect(() => {
    isShown.current = true;
    return () => void (isShown.current = false);
  }, []);
  const { mutate, isPending, error, reset } = useMutation({
    mutationFn: async (input: Input) => {
      const attempt = retry.current ?? firstAttempt();
      try {
        await action(input, attempt);
        retry.current = undefined;
      } catch (failure) {
        if (hasUnknownOutcome(failure)) retry.current = { ...attempt, mayHaveLanded: true };
        throw reword(failure, attempt);
      }
    },
    onError: (failure) => isShown.current || announceFailure(failure, task),
    onSettled: () => void (isUnderway.current = false),
  });
  const submit = (input: Input): void => {
    if (isUnderway.current) return;
    isUnderway.current = true;
    mutate(input);
  };
  return { submit, isPending, error, reset };
}
