import { type ReactNode, useState } from 'react';
import { useSearchParams } from 'react-router';
import { refresh } from '../api/cache';
import { useAllowed } from '../session/caller';
import { Button } from '../ui/button';
import { Form, TextField } from '../ui/form';
import { DAY_MS } from '../ui/format';
import type { Subject } from './subject';

const RECORDED_MS = 90 * DAY_MS;

/** An instant as a datetime-local field wants it: on the reader's clock. */
function toLocalInput(instant: string | number | undefined): string {
  const date = new Date(instant ?? NaN);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function timeParameter(time: Date, nowMs: number): Record<string, string> {
  return { [time.getTime() < nowMs ? 'asOf' : 'at']: time.toISOString() };
}

export function SubjectForm({
  subject: { userId, placement = '', at, asOf },
  seesFeeds,
}: {
  subject: Subject;
  seesFeeds: boolean;
}): ReactNode {
  const [search, setSearch] = useSearchParams();
  const linked = { search, user: userId, placement, time: toLocalInput(asOf ?? at) };
  const [draft, setDraft] = useState(linked);
  const [earliest] = useState(() => toLocalInput(Date.now() - RECORDED_MS));
  // Back and Forward change the link, and the fields follow.
  if (draft.search !== search) setDraft(linked);
  const lookUp = (): void => {
    setSearch({
      user: draft.user.trim(),
      ...(draft.placement.trim() && { placement: draft.placement.trim() }),
      ...(draft.time && timeParameter(new Date(draft.time), Date.now())),
    });
    void refresh('lookup');
  };
  return (
    <Form className="card toolbar" role="search" onSubmit={lookUp}>
      <TextField
        label="User ID"
        required
        maxLength={128}
        value={draft.user}
        onChange={(user) => setDraft({ ...draft, user })}
      />
      {seesFeeds && (
        <TextField
          label="Placement (optional)"
          placeholder="Any"
          maxLength={64}
          value={draft.placement}
          onChange={(text) => setDraft({ ...draft, placement: text })}
        />
      )}
      {useAllowed('read') && (
        <TextField
          label="At another time (optional)"
          type="datetime-local"
          min={earliest}
          value={draft.time}
          onChange={(time) => setDraft({ ...draft, time })}
        />
      )}
      <Button type="submit" look="primary">
        Look up
      </Button>
    </Form>
  );
}
