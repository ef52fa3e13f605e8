import { type ReactNode, useEffect, useState } from 'react';
import { useNavigationType, useSearchParams } from 'react-router';
import { AdvertiserField } from '../advertisers/advertiser-directory';
import type { Campaign } from '../api/types';
import { OrderConflictsNote } from '../orders/order-conflicts';
import { PendingReviewsNote } from '../reviews/review-queue';
import { useAllowed, useIsStaff } from '../session/caller';
import { DialogButton } from '../ui/dialog';
import { Checkbox, SelectField, TextField } from '../ui/form';
import { PageHeader } from '../ui/layout';
import { Empty, Loaded, ShowMore } from '../ui/states';
import { type Column, Table } from '../ui/table';
import { CAMPAIGN_COLUMNS } from './campaign-columns';
import { type ListedCampaign, useCampaigns } from './campaign-data';
import { STATES } from './delivery';
import { BulkActions } from './editing/bulk-actions';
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

const { advertiser, audience } = CAMPAIGN_COLUMNS;
const STAFF_COLUMNS: Column<ListedCampaign>[] = [advertiser, audience];
const ACTIONS: Column<ListedCampaign> = {
  title: 'Action',
  numeric: true,
  cell: (campaign) => <PublishToggle campaign={campaign} />,
};

export function CampaignList(): ReactNode {
  const [mayManage, isStaff] = [useAllowed('manage'), useIsStaff()];
  const [search, setSearch] = useSearchParams();
  const [q, state, advertiserId] = [
    search.get('q') ?? '',
    search.get('state') ?? '',
    search.get('advertiserId') ?? '',
  ];
  const kept = { state, ...(advertiserId && { advertiserId }) };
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
    advertiserId: advertiserId || undefined,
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
      {isStaff && <PendingReviewsNote />}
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
              setSearch({ q: text, ...kept }, { replace: true });
            }}
          />
          <SelectField
            label="State"
            options={STATE_OPTIONS}
            value={state}
            onChange={(next) => setSearch({ q: typed, ...kept, state: next })}
          />
          {isStaff && (
            <AdvertiserField
              none="All"
              value={advertiserId}
              onChange={(next) => setSearch({ q: typed, state, advertiserId: next })}
            />
          )}
        </search>
        <Loaded query={list} lines={6}>
          {(listed) => {
            const campaigns = listed.filter(({ delivery }) => state !== SERVING || delivery === SERVING);
            if (campaigns.length > 0) return <CampaignTable key={search.toString()} campaigns={campaigns} />;
            if (list.hasNextPage) return null;
            if (q || state || advertiserId)
              return <Empty title="No campaign matches">Try another search or state.</Empty>;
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

function CampaignTable({ campaigns }: { campaigns: readonly ListedCampaign[] }): ReactNode {
  const [mayManage, isStaff] = [useAllowed('manage'), useIsStaff()];
  const [ticked, setTicked] = useState<readonly string[]>([]);
  const chosen = campaigns.filter(({ id }) => ticked.includes(id));
  const tickable: Column<ListedCampaign> = {
    ...CAMPAIGN_COLUMNS.name,
    cell: (campaign) => (
      <div className="checkbox">
        <input
          type="checkbox"
          aria-label={`Select ${campaign.name}`}
          checked={ticked.includes(campaign.id)}
          onChange={({ target }) =>
            setTicked(target.checked ? [...ticked, campaign.id] : ticked.filter((id) => id !== campaign.id))
          }
        />
        {CAMPAIGN_COLUMNS.name.cell(campaign)}
      </div>
    ),
  };
  const columns = Object.values<Column<ListedCampaign>>(CAMPAIGN_COLUMNS).filter(
    (column) => isStaff || !STAFF_COLUMNS.includes(column),
  );
  return (
    <>
      {mayManage && (
        <div className="toolbar bulk">
          <Checkbox
            label="Select all shown"
            value={chosen.length === campaigns.length}
            onChange={(isTicked) => setTicked(isTicked ? campaigns.map(({ id }) => id) : [])}
          />
          <BulkActions campaigns={chosen} onDone={() => setTicked([])} />
        </div>
      )}
      <Table
        label="Campaigns"
        rows={campaigns}
        rowKey={({ id }) => id}
        columns={mayManage ? [...columns.with(0, tickable), ACTIONS] : columns}
      />
    </>
  );
}
