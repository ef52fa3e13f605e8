import { useMutation, useQueries } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { useLocation, useNavigate } from 'react-router';
import { hasCode, isPassing } from '../api/api-error';
import { api, bodyOf } from '../api/client';
import { submitQuery } from './queries';
import { type Endpoint, type Panel, endpointsFor } from './report';
import type { Selection } from './selection/selection';

const FRESH_MS = 30_000;

interface DirectPanels {
  readonly panels: Panel[];
  readonly error: Error | null;
  readonly retry: () => void;
}

/** Asks for each panel directly. If the period is too long for that, it moves on to a deferred query. */
export function useDirectPanels(selection: Selection | undefined): DirectPanels {
  const endpoints = selection === undefined ? [] : endpointsFor(selection);
  const answers = useQueries({
    queries: endpoints.map(({ path, params }) => ({
      queryKey: ['panel', path, params],
      queryFn: ({ signal }: { signal: AbortSignal }): Promise<unknown> =>
        bodyOf<unknown>(api.POST(`/v1/analytics${path}`, { body: params as Selection, signal })),
      staleTime: FRESH_MS,
      refetchOnWindowFocus: false,
    })),
  });
  const isTooLong = answers.some(({ error }) => hasCode(error, 'use_deferred_query'));
  const deferral = useDeferral(isTooLong ? endpoints : undefined);
  const failed = answers.filter(({ isError }) => isError);
  return {
    panels: endpoints.map((endpoint, index) => ({ ...endpoint, result: answers[index]?.data }) as Panel),
    ...(isTooLong
      ? deferral
      : { error: failed[0]?.error ?? null, retry: () => failed.forEach((answer) => void answer.refetch()) }),
  };
}

function useDeferral(endpoints: Endpoint[] | undefined): Omit<DirectPanels, 'panels'> {
  const navigate = useNavigate();
  const location = useLocation();
  const deferredAt = useRef<typeof location>(undefined);
  const submission = useMutation({
    mutationFn: (attempt: { endpoints: Endpoint[]; key: string }) =>
      submitQuery({ endpoints: attempt.endpoints }, attempt.key),
    retry: (failures, error) => failures < 2 && isPassing(error),
  });
  const submit = (): void => {
    if (endpoints === undefined) return;
    // Not randomUUID, which a page served over plain HTTP lacks.
    const key = crypto.getRandomValues(new Uint32Array(4)).join('-');
    submission.mutate(
      { endpoints, key },
      {
        onSuccess: ({ queryId }) => {
          // In place of the selection, so that Back does not land on it and submit it again.
          if (deferredAt.current === location) void navigate(`/dashboard/${queryId}`, { replace: true });
        },
      },
    );
  };
  useEffect(() => {
    if (deferredAt.current === location) return;
    deferredAt.current = endpoints && location;
    submit();
  });
  return { error: submission.error, retry: submit };
}
