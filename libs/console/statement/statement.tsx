import { useQuery } from '@tanstack/react-query';
import { Fragment, type ReactNode, useId } from 'react';
import { useSearchParams } from 'react-router';
import { AdvertiserField, AdvertiserName } from '../advertisers/advertiser-directory';
import { refresh } from '../api/cache';
import { api, bodyOf } from '../api/client';
import type { Schemas } from '../api/types';
import { useCampaignDirectory } from '../campaigns/campaign-directory';
import { CampaignLink } from '../campaigns/campaign-facts';
import { useIsStaff } from '../session/caller';
import { microsOf, toDecimal } from '../ui/amounts';
import { Button } from '../ui/button';
import { type CsvCell, saveCsv } from '../ui/csv';
import { Form, TextField } from '../ui/form';
import { formatCount, formatMoney, formatWallClock } from '../ui/format';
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

const SUM_COLUMNS: Column<Schemas['StatementLine'] | Schemas['AdvertiserSums']>[] = [
  { title: 'Charges', numeric: true, cell: ({ charges }) => (charges === null ? '–' : formatCount(charges)) },
  ...AMOUNT_NAMES.map((name) => ({
    title: AMOUNTS[name],
    numeric: true,
    cell: (sums: Record<typeof name, string>) => formatMoney(sums[name]),
  })),
];

const LINE_COLUMNS: Column<Schemas['StatementLine']>[] = [
  { title: 'Day', cell: ({ day }) => formatWallClock(day) },
  {
    title: 'Campaign',
    cell: ({ campaignId: id, campaignName: name }) => <CampaignLink campaign={{ id, name }} />,
  },
  { title: 'Advertiser', cell: ({ advertiserId }) => <AdvertiserName id={advertiserId} /> },
  ...SUM_COLUMNS,
];

const ADVERTISER_COLUMNS: Column<Schemas['AdvertiserSums']>[] = [
  { title: 'Advertiser', cell: ({ advertiserId }) => <AdvertiserName id={advertiserId} /> },
  ...SUM_COLUMNS,
];

/** The part of the net that the advertisers' sums leave out, so that the card adds up. */
function withoutAdvertiser({ net, advertisers }: Schemas['Statement']): Record<string, string> {
  const rest = advertisers.reduce((left, sums) => left - microsOf(sums.net), microsOf(net));
  return advertisers.length === 0 || rest === 0n
    ? {}
    : { 'Of that, without an advertiser': formatMoney(toDecimal(rest)) };
}

/** Written from what is on screen, since days that are not final may have moved since they were read. */
function download(
  part: 'lines' | 'advertisers',
  statement: Schemas['Statement'],
  selection: Selection,
): Promise<void> {
  const { from, to, campaignId, advertiserId } = selection;
  const name = [
    part === 'lines' ? 'statement' : part,
    campaignId,
    advertiserId,
    from,
    to,
    statement.final && 'final',
  ];
  const rows: Record<string, string | number | null>[] = statement[part];
  const cellsOf = (row: (typeof rows)[number]): CsvCell[] =>
    Object.entries(row).map(([column, value]) => (column in AMOUNTS ? { decimal: String(value) } : value));
  return saveCsv(`${name.filter(Boolean).join('-')}.csv`, [Object.keys(rows[0] ?? {}), ...rows.map(cellsOf)]);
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
      <Loaded query={statement} fieldNames={FIELD_NAMES}>
        {(shown) => (
          <Fragment key={search.toString()}>
            <Card
              title="Sums"
              actions={
                shown.advertisers.length > 0 && (
                  <ActionButton action={() => download('advertisers', shown, query)}>
                    Download sums
                  </ActionButton>
                )
              }
            >
              <Values
                look="figures"
                values={{
                  Net: formatMoney(shown.net),
                  ...withoutAdvertiser(shown),
                  State: <Badge look={shown.final ? ['Final', 'good'] : ['May still change', 'warning']} />,
                }}
              />
              {shown.advertisers.length > 0 && (
                <PagedTable label="Advertisers’ sums" columns={ADVERTISER_COLUMNS} rows={shown.advertisers} />
              )}
            </Card>
            <Card
              title="Lines"
              actions={
                shown.lines.length > 0 && (
                  <ActionButton action={() => download('lines', shown, query)}>Download CSV</ActionButton>
                )
              }
            >
              {shown.lines.length === 0 ? (
                <Empty title="Nothing was charged in this period" />
              ) : (
                <PagedTable label="Statement" columns={LINE_COLUMNS} rows={shown.lines} />
              )}
            </Card>
          </Fragment>
        )}
      </Loaded>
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
      {useIsStaff() && <AdvertiserField none="All" {...bind('advertiserId')} />}
      <Button type="submit" look="primary">
        Show
      </Button>
    </Form>
  );
}
