import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api, bodyOf, inTurn } from '../api/client';
import type { Schemas } from '../api/types';
import { useCampaigns } from '../campaigns/campaign-data';
import { CampaignLink, describeDays } from '../campaigns/campaign-facts';
import { Button } from '../ui/button';
import { Form, TextField } from '../ui/form';
import { Empty, Loaded, ShowMore } from '../ui/states';
import { Table } from '../ui/table';

export interface Subject {
  readonly userId: string;
  readonly at: string | undefined;
}

const REASONS: Record<Schemas['Explanation']['reasons'][number], string> = {
  unpublished: 'It is not published.',
  not_started: 'It has not begun yet.',
  ended: 'It has ended.',
  archived: 'It is archived.',
  not_in_audience: 'This user is not on its list.',
  budget_exhausted: 'Its budget is used up.',
  daily_budget_exhausted: 'Today’s budget is used up.',
  paced: 'It is held back for now, to spread its budget evenly.',
  sold_out: 'All its coupons have been claimed.',
  excluded: 'This user is in a segment that it excludes.',
  other_placement: 'It is for other placements.',
  outside_hours: 'It is outside its hours.',
  frequency_capped: 'This user has seen it as often as its frequency cap allows.',
  not_created: 'It had not been created yet.',
};

function Reasons({ subject, id }: { subject: Subject; id: string }): ReactNode {
  const params = { path: { userId: subject.userId, id }, query: { at: subject.at } };
  const explanation = useQuery({
    queryKey: ['lookup', subject, id],
    queryFn: ({ signal }) =>
      inTurn(() => bodyOf(api.GET('/v1/users/{userId}/campaigns/{id}/explanation', { params, signal }))),
  });
  return (
    <Loaded query={explanation} lines={1}>
      {({ visible, reasons }) =>
        visible
          ? 'Nothing hides it from this user now.'
          : reasons.map((reason) => <p key={reason}>{REASONS[reason]}</p>)
      }
    </Loaded>
  );
}

export function HiddenCampaigns({
  subject,
  shown,
}: {
  subject: Subject;
  shown: ReadonlySet<string>;
}): ReactNode {
  const [search, setSearch] = useState('');
  const list = useCampaigns({ q: search.trim() || undefined });
  return (
    <>
      <TextField
        label="Find a campaign"
        type="search"
        placeholder="Name or ID"
        maxLength={200}
        value={search}
        onChange={setSearch}
      />
      <Loaded query={list}>
        {(campaigns) => {
          const hidden = campaigns.filter(({ id }) => !shown.has(id));
          if (hidden.length === 0)
            return (
              <Empty
                title={
                  list.hasNextPage
                    ? `None among the first ${campaigns.length} campaigns`
                    : 'No hidden campaign found'
                }
              />
            );
          return (
            <Table
              label="Not shown"
              rows={hidden}
              rowKey={({ id }) => id}
              columns={[
                {
                  title: 'Campaign',
                  cell: (campaign) => (
                    <>
                      <CampaignLink campaign={campaign} />
                      <small>{describeDays(campaign)}</small>
                    </>
                  ),
                },
                { title: 'Why not', cell: ({ id }) => <Reasons subject={subject} id={id} /> },
              ]}
            />
          );
        }}
      </Loaded>
      <ShowMore list={list} />
    </>
  );
}

/** For a key that may ask about a campaign but not list them. */
export function OneCampaign({ subject }: { subject: Subject }): ReactNode {
  const [typed, setTyped] = useState('');
  const [id, setId] = useState('');
  return (
    <>
      <p className="muted">Your key cannot list campaigns, but you can ask about one.</p>
      <Form className="toolbar" onSubmit={() => setId(typed.trim())}>
        <TextField label="Campaign ID" required value={typed} onChange={setTyped} />
        <Button type="submit">Explain</Button>
      </Form>
      <div role="status">{id && <Reasons subject={subject} id={id} />}</div>
    </>
  );
}
