import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import { Link } from 'react-router';
import { BY_CURSOR, POLL_MS, refresh } from '../../api/cache';
import { api, bodyOf } from '../../api/client';
import { FRESH_MS } from '../../api/freshness';
import type { Campaign, Schemas } from '../../api/types';
import { ignoreNotFound } from '../../api/versions';
import { useAllowed } from '../../session/caller';
import { Button } from '../../ui/button';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { Form, SelectField, TextArea, TextField } from '../../ui/form';
import { formatCount, formatCountOf, formatMoment, formatMoney } from '../../ui/format';
import { Card } from '../../ui/layout';
import { Failure, Loaded, Note, ShowMore } from '../../ui/states';
import { type Column, Table } from '../../ui/table';
import { announce } from '../../ui/toasts';
import { useDraft } from '../../ui/use-draft';
import type { Attempt } from '../../ui/use-submission';
import { atCampaign, refreshCampaigns } from '../campaign-data';

type Reversal = Schemas['Reversal'];

const OUTCOMES = { reversed: 'reversed', already_reversed: 'already reversed', unknown: 'unknown' } as const;
const MOST_IDS_SHOWN = 5;

/** The ledger has the spend for an event under the event's id with its type in front. */
const ID_PREFIXES = { '': 'Spends', 'click:': 'Clicks', 'impression:': 'Impressions' };
type IdPrefix = keyof typeof ID_PREFIXES;
const PRICED = { click: 'click:', thousandImpressions: 'impression:' } as const;

const isUnfinished = ({ status }: Reversal): boolean => status === 'queued' || status === 'running';

function describeOutcome(reversal: Reversal): ReactNode {
  if (reversal.status !== 'done') return isUnfinished(reversal) ? 'Under way' : `Failed: ${reversal.error}`;
  const idsOf = (outcome: string): string[] =>
    reversal.results.filter(({ status }) => status === outcome).map(({ spendId }) => spendId);
  const counts = Object.entries(OUTCOMES)
    .filter(([outcome]) => idsOf(outcome).length > 0)
    .map(([outcome, label]) => `${formatCount(idsOf(outcome).length)} ${label}`)
    .join(', ');
  const unknown = idsOf('unknown');
  if (unknown.length <= MOST_IDS_SHOWN)
    return unknown.length === 0 ? counts : `${counts} (${unknown.join(', ')})`;
  return (
    <details>
      <summary>{counts}</summary>
      <pre>{unknown.join('\n')}</pre>
    </details>
  );
}

const COLUMNS: Column<Reversal>[] = [
  { title: 'Made', cell: ({ createdAt }) => formatMoment(createdAt) },
  { title: 'Reason', cell: ({ reason }) => reason ?? '–' },
  { title: 'Spends', cell: describeOutcome },
  { title: 'Given back', numeric: true, cell: ({ amount }) => formatMoney(amount) },
];

export function SpendsCard({ campaign: { id, price } }: { campaign: Campaign }): ReactNode {
  const reversals = useInfiniteQuery({
    queryKey: ['campaigns', 'reversals', id],
    queryFn: ({ pageParam: cursor }) =>
      bodyOf(
        api.GET('/v1/campaigns/{id}/reversals', {
          params: { ...atCampaign(id), query: { cursor, limit: 5 } },
        }),
      ),
    ...BY_CURSOR,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval: ({ state }) =>
      state.data?.pages.some(({ items }) => items.some(isUnfinished)) ? POLL_MS : FRESH_MS,
  });
  const lastDone = reversals.data?.find(({ status }) => status === 'done')?.id;
  useEffect(() => {
    if (lastDone !== undefined) void refreshCampaigns();
  }, [lastDone]);
  return (
    <Card
      title="Spends"
      actions={
        <>
          <Link to={`/statement?campaignId=${id}`}>Statement</Link>
          {useAllowed('manage') && (
            <DialogButton label="Reverse spends" title="Reverse spends">
              <ReversalForm id={id} usualPrefix={price ? PRICED[price.per] : ''} />
            </DialogButton>
          )}
        </>
      }
    >
      <SpendLookup id={id} />
      <Loaded query={reversals} lines={1}>
        {(rows) =>
          rows.length > 0 && (
            <Table label="Reversals" columns={COLUMNS} rows={rows} rowKey={(row) => row.id} />
          )
        }
      </Loaded>
      <ShowMore list={reversals} />
    </Card>
  );
}

/** By its own id, or by that of the click or impression that it paid for. */
async function findSpend(id: string, typed: string): Promise<Schemas['ChargedSpend']> {
  const read = (spendId: string): Promise<Schemas['ChargedSpend']> =>
    bodyOf(api.GET('/v1/campaigns/{id}/spends/{spendId}', { params: { path: { id, spendId } } }));
  return read(typed).catch(async (error: unknown) => {
    ignoreNotFound(error);
    const ofEvents = await Promise.allSettled(Object.values(PRICED).map((prefix) => read(prefix + typed)));
    const found = ofEvents.find((result) => result.status === 'fulfilled');
    if (found === undefined) throw error;
    return found.value;
  });
}

function SpendLookup({ id }: { id: string }): ReactNode {
  const [typed, setTyped] = useState('');
  const [spendId, setSpendId] = useState('');
  const lookup = useQuery({
    queryKey: ['campaigns', 'spend', id, spendId],
    queryFn: () => findSpend(id, spendId),
    enabled: spendId !== '',
    refetchInterval: false,
  });
  const find = (): void => {
    setSpendId(typed.trim());
    void refresh('campaigns', 'spend');
  };
  const spend = lookup.data;
  return (
    <>
      <Form className="toolbar" onSubmit={find}>
        <TextField
          label="Spend ID"
          placeholder="Or a click’s or impression’s"
          required
          value={typed}
          onChange={setTyped}
        />
        <Button type="submit" busy={lookup.isFetching}>
          Find spend
        </Button>
      </Form>
      <Failure error={lookup.error} />
      {spend && (
        <Note tone="info">
          {spend.id} was charged {formatMoney(spend.amount)} on {formatMoment(spend.acceptedAt)}
          {spend.status === 'reversed' && ', and has been reversed'}.
          {spend.repeats > 0 && ` ${formatCountOf(spend.repeats, 'repeat')} credited back.`}
        </Note>
      )}
    </>
  );
}

function ReversalForm({ id, usualPrefix }: { id: string; usualPrefix: IdPrefix }): ReactNode {
  const [draft, bind] = useDraft({ spendIds: '', prefix: usualPrefix, reason: '' });
  const spendIds = draft.spendIds
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
    .map((spendId) => (spendId.startsWith(draft.prefix) ? spendId : draft.prefix + spendId));
  const reverse = async ({ requestId }: Attempt): Promise<void> => {
    const body = { id: requestId, spendIds, reason: draft.reason.trim() || undefined };
    await api
      .POST('/v1/campaigns/{id}/reversals', { params: atCampaign(id), body })
      .finally(refreshCampaigns);
    announce('Reversal sent.');
  };
  return (
    <DialogForm
      submit={`Reverse ${formatCountOf(spendIds.length, 'spend')}`}
      look="danger"
      action={reverse}
      fieldNames={{ spendIds: 'Spend IDs', reason: 'Reason' }}
    >
      <TextArea
        label="Spend IDs"
        path="spendIds"
        hint="One a line, up to 1,000, from the last 35 days. A reversal cannot be undone."
        required
        rows={6}
        {...bind('spendIds')}
      />
      <SelectField label="These are the IDs of" options={ID_PREFIXES} {...bind('prefix')} />
      <TextField label="Reason" maxLength={200} {...bind('reason')} />
    </DialogForm>
  );
}
