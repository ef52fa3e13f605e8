import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useSearchParams } from 'react-router';
import { cache } from '../api/cache';
import { api, bodyOf } from '../api/client';
import { CampaignLink, describeDays } from '../campaigns/campaign-facts';
import { useAllowed } from '../session/caller';
import { Button } from '../ui/button';
import { Form, TextField } from '../ui/form';
import { formatCountOf, formatMoment } from '../ui/format';
import { Card, PageHeader } from '../ui/layout';
import { Empty, Loaded, Note } from '../ui/states';
import { Table } from '../ui/table';
import { HiddenCampaigns, OneCampaign, type Subject } from './explanations';

/** An instant as a datetime-local field wants it: on the reader's clock. */
function toLocalInput(instant: string | undefined): string {
  const date = new Date(instant ?? NaN);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function Lookup(): ReactNode {
  const mayRead = useAllowed('read');
  const [search] = useSearchParams();
  const subject = { userId: search.get('user') ?? '', at: (mayRead && search.get('at')) || undefined };
  return (
    <div className="stack">
      <PageHeader title="User look-up">What a user sees in the app, and why not the rest.</PageHeader>
      <SubjectForm {...subject} />
      {subject.userId === '' ? (
        <Empty title="Enter a user ID">
          IDs are exact: 00123 and 123 are different users, and so are Ab and ab.
        </Empty>
      ) : (
        <Findings {...subject} />
      )}
    </div>
  );
}

function SubjectForm({ userId, at }: Subject): ReactNode {
  const [search, setSearch] = useSearchParams();
  const linked = { search, user: userId, time: toLocalInput(at) };
  const [draft, setDraft] = useState(linked);
  // Back and Forward change the link, and the fields follow.
  if (draft.search !== search) setDraft(linked);
  const lookUp = (): void => {
    setSearch({ user: draft.user.trim(), ...(draft.time && { at: new Date(draft.time).toISOString() }) });
    void cache.invalidateQueries({ queryKey: ['lookup'] });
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
      {useAllowed('read') && (
        <TextField
          label="At another time (optional)"
          type="datetime-local"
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

function Findings(subject: Subject): ReactNode {
  const { userId, at } = subject;
  const mayRead = useAllowed('read');
  const feed = useQuery({
    queryKey: ['lookup', subject],
    queryFn: () =>
      bodyOf(api.GET('/v1/users/{userId}/campaigns', { params: { path: { userId }, query: { at } } })),
  });
  return (
    <Loaded query={feed} lines={6}>
      {({ items, degraded }) => (
        <>
          {degraded && (
            <Note tone="warning">
              The lists cannot be read just now, so targeted campaigns are missing here, as they are in the
              app.
            </Note>
          )}
          {at && (
            <Note tone="info">
              Schedules are judged at {formatMoment(at)}, your time. The lists are today’s.
            </Note>
          )}
          <div className="pair">
            <Card title="In the feed">
              <p className="muted" role="status">
                {userId} sees {formatCountOf(items.length, 'campaign')}
                {items.length > 1 && ', in this order'}.
              </p>
              {items.length > 0 && (
                <Table
                  label="In the feed"
                  rows={items}
                  columns={[
                    {
                      title: 'Campaign',
                      cell: (card) => (
                        <>
                          {mayRead ? <CampaignLink campaign={card} /> : card.name}
                          <small>{describeDays(card)}</small>
                        </>
                      ),
                    },
                    { title: 'Priority', numeric: true, cell: ({ priority }) => priority },
                  ]}
                />
              )}
            </Card>
            <Card title="Not shown">
              {mayRead ? (
                <HiddenCampaigns subject={subject} shown={new Set(items.map(({ id }) => id))} />
              ) : (
                <OneCampaign subject={subject} />
              )}
            </Card>
          </div>
        </>
      )}
    </Loaded>
  );
}
