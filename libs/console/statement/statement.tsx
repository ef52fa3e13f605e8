import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useId } from 'react';
import { useSearchParams } from 'react-router';
import { refresh } from '../api/cache';
import { api, bodyOf } from '../api/client';
import type { Schemas } from '../api/types';
import { type Directory, useCampaignDirectory } from '../campaigns/campaign-directory';
import { CampaignName } from '../campaigns/campaign-facts';
import { Button } from '../ui/button';
import { saveCsv, withCampaignNames } from '../ui/csv';
import { Form, TextField } from '../ui/form';
import { formatMoney, formatWallClock } from '../ui/format';
import { Badge } from '../ui/indicators';
import { Card, PageHeader, Values } from '../ui/layout';
import { Empty, Loaded } from '../ui/states';
import { type Column, PagedTable } from '../ui/table';
import { ActionButton } from '../ui/toasts';
import { useDraft } from '../ui/use-draft';

type Selection = Record<'from' | 'to' | 'campaignId' | 'advertiserId', string>;

const AMOUNTS = { charged: 'Charged', reversed: 'Reversed', settled: 'Settled', net: 'Net' } as const;
const AMOUNT_NAMES = Object.keys(AMOUNTS) as (keyof typeof AMOUNTS)[];
const FIELD_NAMES = { from: 'First day', to: 'Last day' };

const COLUMNS: Column<Schemas['StatementLine']>[] = [
  { title: 'Day', cell: ({ day }) => formatWallClock(day) },
  { title: 'Campaign', cell: ({ campaignId }) => <CampaignName id={campaignId} /> },
  { title: 'Advertiser', cell: ({ advertiserId }) => advertiserId ?? '–' },
  ...AMOUNT_NAMES.map((name) => ({
    title: AMOUNTS[name],
    numeric: true,
    cell: (line: Schemas['StatementLine']) => formatMoney(line[name]),
  })),
];

/** Written from the lines on screen, since days that are not final may have moved since they were read. */
function download(
  { lines, final }: Schemas['Statement'],
  { from, to, campaignId, advertiserId }: Selection,
  campaigns: Directory,
): Promise<void> {
  const name = ['statement', campaignId, advertiserId, from, to, final && 'final'].filter(Boolean).join('-');
  return saveCsv(
    `${name}.csv`,
    withCampaignNames(
      [
        ['day', 'campaignId', 'advertiserId', ...AMOUNT_NAMES],
        ...lines.map((line) => [
          line.day,
          line.campaignId,
          line.advertiserId,
          ...AMOUNT_NAMES.map((amount) => ({ decimal: line[amount] })),
        ]),
      ],
      campaigns,
    ),
  );
}

export function Statement(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const now = new Date();
  const query: Selection = {
    from: search.get('from') ?? `${now.getFullYear()}-${String(now.getMonth() + 1).padStart(2, '0')}-01`,
    to: search.get('to') ?? '',
    campaignId: search.get('campaignId') ?? '',
    advertiserId: search.get('advertiserId') ?? '',
  };
  const statement = useQuery({
    queryKey: ['statement', query],
    queryFn: ({ signal }) => bodyOf(api.GET('/v1/statement', { params: { query }, signal })),
  });
  const campaigns = useCampaignDirectory();
  const shown = statement.data;
  const show = (selection: Selection): void => {
    setSearch(selection);
    void refresh('statement');
  };
  return (
    <div className="stack">
      <PageHeader title="Statement">
        What each campaign was charged, on the days of its own time zone.
      </PageHeader>
      <SelectionForm key={search.toString()} selection={query} onSubmit={show} />
      <Card
        title="Lines"
        actions={
          shown && <ActionButton action={() => download(shown, query, campaigns)}>Download CSV</ActionButton>
        }
      >
        <Loaded query={statement} fieldNames={FIELD_NAMES}>
          {({ lines, net, final }) => (
            <>
              <Values
                look="figures"
                values={{
                  Net: formatMoney(net),
                  State: <Badge look={final ? ['Final', 'good'] : ['May still change', 'warning']} />,
                }}
              />
              {lines.length === 0 ? (
                <Empty title="Nothing was charged in this period" />
              ) : (
                <PagedTable key={search.toString()} label="Statement" columns={COLUMNS} rows={lines} />
              )}
            </>
          )}
        </Loaded>
      </Card>
    </div>
  );
}

function SelectionForm({
  selection,
  onSubmit,
}: {
  selection: Selection;
  onSubmit: (selection: Selection) => void;
}): ReactNode {
  const [draft, bind] = useDraft(selection);
  const campaigns = useCampaignDirectory();
  const list = useId();
  const idOf = (typed: string): string => {
    const [named, another] = [...campaigns.values()].filter(({ name }) => name === typed);
    return named && !another && !campaigns.has(typed) ? named.id : typed;
  };
  return (
    <Form
      className="card toolbar"
      onSubmit={() =>
        onSubmit({
          ...draft,
          campaignId: idOf(draft.campaignId.trim()),
          advertiserId: draft.advertiserId.trim(),
        })
      }
    >
      <TextField label="First day" type="date" {...bind('from')} />
      <TextField label="Last day" type="date" min={draft.from} {...bind('to')} />
      <TextField
        label={campaigns.size > 0 ? 'Campaign' : 'Campaign ID'}
        placeholder="All"
        list={list}
        {...bind('campaignId')}
      />
      <datalist id={list}>
        {Array.from(campaigns.values(), ({ id, name }) => (
          <option key={id} value={id} label={name} />
        ))}
      </datalist>
      <TextField label="Advertiser ID" placeholder="All" {...bind('advertiserId')} />
      <Button type="submit" look="primary">
        Show
      </Button>
    </Form>
  );
}
