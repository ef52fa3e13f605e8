import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { announce } from './toasts';

export interface Submission<Input> {
  readonly submit: (input: Input) => void;
  readonly isPending: boolean;
  readonly error: Error | null;
  readonly reset: () => void;
}

/** A write that is not sent again while it is under way. If its form has gone by the time it fails, a toast says so. */
export function useSubmission<Input = void>(action: (input: Input) => Promise<unknown>): Submission<Input> {
  // Not state, which a second click can come too soon to see.
  const isUnderway = useRef(false);
  const isShown = useRef(false);
  useEffect(() => {
    isShown.current = true;
    return () => void (isShown.current = false);
  }, []);
  const { mutate, isPending, error, reset } = useMutation({
    mutationFn: action,
    onError: ({ message }) => isShown.current || announce(message, { isFailure: true }),
    onSettled: () => void (isUnderway.current = false),
  });
  const submit = (input: Input): void => {
    if (isUnderway.current) return;
    isUnderway.current = true;
    mutate(input);
  };
  return { submit, isPending, error, reset };
}
