import type { PropsWithChildren, ReactNode } from 'react';
import { fieldFaults, isWithin } from '../api/api-error';
import { Button } from './button';
import { sentence } from './format';

export type Tone = 'neutral' | 'good' | 'info' | 'warning' | 'bad';

export function Note({ tone, children }: PropsWithChildren<{ tone: Tone }>): ReactNode {
  return (
    <div className={`note ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}

export function Empty({ title, children }: PropsWithChildren<{ title: string }>): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Loading({ lines = 3 }: { lines?: number }): ReactNode {
  return (
    <div className="skeleton" aria-busy="true">
      <span className="unseen">Loading…</span>
      {Array.from({ length: lines }, (_, line) => (
        <div key={line} />
      ))}
    </div>
  );
}

interface FailureProps {
  readonly error: Error | null;
  readonly retry?: () => unknown;
  readonly fieldNames?: Record<string, string>;
}

export function Failure({ error, retry, fieldNames }: FailureProps): ReactNode {
  if (error === null) return null;
  const nameOf = (path: string): string =>
    Object.entries(fieldNames ?? {}).find(([field]) => isWithin(path, field))?.[1] ?? path;
  const faults = fieldFaults(error).map(({ path, message }) => sentence(`${nameOf(path)} ${message}`));
  return (
    <Note tone="bad">
      <div>
        {(faults.length > 0 ? [...new Set(faults)] : [error.message]).map((text) => (
          <p key={text}>{text}</p>
        ))}
      </div>
      {retry && <Button onClick={() => void retry()}>Try again</Button>}
    </Note>
  );
}

interface LoadedProps<Data> {
  readonly query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  readonly lines?: number;
  readonly children: (data: Data) => ReactNode;
}

/** A query's data once it is there. If a refresh fails, the older data stays, under the reason. */
export function Loaded<Data>({
  query: { data, error, refetch },
  lines,
  children,
}: LoadedProps<Data>): ReactNode {
  return (
    <>
      <Failure error={error} retry={refetch} />
      {data === undefined ? error === null && <Loading lines={lines} /> : children(data)}
    </>
  );
}

interface ShowMoreProps {
  readonly list: { hasNextPage: boolean; isFetchingNextPage: boolean; fetchNextPage: () => unknown };
}

export function ShowMore({ list }: ShowMoreProps): ReactNode {
  if (!list.hasNextPage) return null;
  return (
    <Button look="quiet" busy={list.isFetchingNextPage} onClick={() => void list.fetchNextPage()}>
      Show more
    </Button>
  );
}
