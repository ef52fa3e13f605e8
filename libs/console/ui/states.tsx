import { type ComponentProps, type PropsWithChildren, type ReactNode, useEffect, useRef } from 'react';
import { hasCode } from '../api/api-error';
import { Button } from './button';
import { type FieldNames, describeFailure } from './failure-words';

export type Tone = 'neutral' | 'good' | 'info' | 'warning' | 'bad';

export function Note({ tone, ...rest }: ComponentProps<'div'> & { tone: Tone }): ReactNode {
  return <div className={`note ${tone}`} role={tone === 'bad' ? 'alert' : 'status'} {...rest} />;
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
  readonly fieldNames?: FieldNames;
}

/** Without `retry` it answers something that the user has just done, and so brings itself into view. */
export function Failure({ error, retry, fieldNames }: FailureProps): ReactNode {
  const note = useRef<HTMLDivElement>(null);
  const isAnswer = retry === undefined;
  useEffect(() => {
    if (error !== null && isAnswer) note.current?.scrollIntoView({ block: 'nearest' });
  }, [error, isAnswer]);
  if (error === null) return null;
  return (
    <Note ref={note} tone="bad">
      <div>
        {describeFailure(error, fieldNames).map((text) => (
          <p key={text}>{text}</p>
        ))}
      </div>
      {retry && !hasCode(error, 'invalid_request') && <Button onClick={() => void retry()}>Try again</Button>}
    </Note>
  );
}

interface LoadedProps<Data> {
  readonly query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  readonly lines?: number;
  readonly fieldNames?: FieldNames;
  readonly children: (data: Data) => ReactNode;
}

/** A query's data once it is there. If a refresh fails, the older data stays, under the reason. */
export function Loaded<Data>({
  query: { data, error, refetch },
  lines,
  fieldNames,
  children,
}: LoadedProps<Data>): ReactNode {
  return (
    <>
      <Failure error={error} retry={refetch} fieldNames={fieldNames} />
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
