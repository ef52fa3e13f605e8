import { type ReactNode, useEffect, useState } from 'react';
import { useNavigationType, useSearchParams } from 'react-router';
import type { Campaign } from '../api/types';
import { OrderConflictsNote } from '../orders/order-conflicts';
import { useAllowed } from '../session/caller';
import { DialogButton } from '../ui/dialog';
import { SelectField, TextField } from '../ui/form';
import { PageHeader } from '../ui/layout';
import { Empty, Loaded, ShowMore } from '../ui/states';
import { type Column, Table } from '../ui/table';
import { type ListedCampaign, useCampaigns } from './campaign-data';
import { AudienceSize, CampaignLink, Spend, StockLevel, Unavailable, describeDays } from './campaign-facts';
import { STATES, State } from './delivery';
import { NewCampaignForm } from './editing/campaign-form';
import { PublishToggle } from './editing/lifecycle';

/** Only the campaigns that someone can see. The service's `live` goes by the schedule alone. */
const SERVING = 'serving';

const STATE_OPTIONS: Record<string, string> = {
  '': 'All but archived',
  ...Object.fromEntries(Object.entries(STATES).map(([state, [label]]) => [state, label])),
  live: 'Live or held back',
  [SERVING]: 'Live',
};

let lastLink = '/campaigns';

/** The list as it was last searched. */
export function linkToCampaigns(): string {
  return lastLink;
}

const COLUMNS: Column<ListedCampaign>[] = [
  {
    title: 'Campaign',
    cell: (campaign) => (
      <>
        <CampaignLink campaign={campaign} />
        <small>{describeDays(campaign)}</small>
      </>
    ),
  },
  { title: 'State', cell: (campaign) => <State campaign={campaign} /> },
  { title: 'Audience', cell: (campaign) => <AudienceSize campaign={campaign} /> },
  {
    title: 'Stock',
    cell: ({ stock, usage }) => <StockLevel stock={stock} claimed={usage?.claimed ?? null} />,
  },
  {
    title: 'Spent in all',
    cell: ({ usage }) => (usage ? <Spend spent={usage.spent} cap={usage.total} /> : <Unavailable />),
  },
  {
    title: 'Spent today',
    cell: ({ usage }) => (usage ? <Spend spent={usage.spentToday} cap={usage.daily} /> : <Unavailable />),
  },
];
const ACTIONS: Column<ListedCampaign> = {
  title: 'Action',
  numeric: true,
  cell: (campaign) => <PublishToggle campaign={campaign} />,
};

export function CampaignList(): ReactNode {
  const mayManage = useAllowed('manage');
  const [search, setSearch] = useSearchParams();
  const [q, state] = [search.get('q') ?? '', search.get('state') ?? ''];
  // The link changes a moment after each key, too late to drive the field itself.
  const [typed, setTyped] = useState(q);
  const isFromTyping = (useNavigationType() as string) === 'REPLACE';
  useEffect(() => {
    if (!isFromTyping) setTyped(q);
  }, [q, isFromTyping]);
  useEffect(() => void (lastLink = `/campaigns?${search.toString()}`), [search]);
  const list = useCampaigns({
    include: 'usage',
    q: q.trim() || undefined,
    state: (state === SERVING ? 'live' : state || undefined) as Campaign['state'] | undefined,
  });
  return (
    <div className="stack">
      <PageHeader
        title="Campaigns"
        actions={
          mayManage && (
            <DialogButton label="New campaign" title="New campaign" look="primary">
              <NewCampaignForm />
            </DialogButton>
          )
        }
      >
        What is running, for whom, and how much is left. The newest come first.
      </PageHeader>
      <OrderConflictsNote />
      <div className="card stack">
        <search className="toolbar">
          <TextField
            label="Search"
            type="search"
            placeholder="Name or ID"
            maxLength={200}
            value={typed}
            onChange={(text) => {
              setTyped(text);
              setSearch({ q: text, state }, { replace: true });
            }}
          />
          <SelectField
            label="State"
            options={STATE_OPTIONS}
            value={state}
            onChange={(next) => setSearch({ q: typed, state: next })}
          />
        </search>
        <Loaded query={list} lines={6}>
          {(listed) => {
            const campaigns = listed.filter(({ delivery }) => state !== SERVING || delivery === SERVING);
            if (campaigns.length > 0)
              return (
                <Table
                  label="Campaigns"
                  rows={campaigns}
                  rowKey={({ id }) => id}
                  columns={mayManage ? [...COLUMNS, ACTIONS] : COLUMNS}
                />
              );
            if (list.hasNextPage) return null;
            if (q || state) return <Empty title="No campaign matches">Try another search or state.</Empty>;
            return (
              <Empty title="No campaigns yet">
                {mayManage && 'Start with “New campaign”. No one sees it until you publish it.'}
              </Empty>
            );
          }}
        </Loaded>
        <ShowMore list={list} />
      </div>
    </div>
  );
}
