import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { api, bodyOf } from '../api/client';
import type { Schemas } from '../api/types';
import { Button } from '../ui/button';
import { Form, TextField } from '../ui/form';
import { formatMoney, formatWallClock } from '../ui/format';
import { Badge } from '../ui/indicators';
import { Card, PageHeader, Values } from '../ui/layout';
import { saveFile } from '../ui/save-file';
import { Empty, Failure, Loaded } from '../ui/states';
import { type Column, PagedTable } from '../ui/table';
import { useDraft } from '../ui/use-draft';

type Selection = Record<'from' | 'to' | 'campaignId' | 'advertiserId', string>;

const AMOUNTS = { charged: 'Charged', reversed: 'Reversed', settled: 'Settled', net: 'Net' } as const;

const COLUMNS: Column<Schemas['StatementLine']>[] = [
  { title: 'Day', cell: ({ day }) => formatWallClock(day) },
  { title: 'Campaign', cell: ({ campaignId }) => campaignId },
  { title: 'Advertiser', cell: ({ advertiserId }) => advertiserId ?? '–' },
  ...(Object.keys(AMOUNTS) as (keyof typeof AMOUNTS)[]).map((name) => ({
    title: AMOUNTS[name],
    numeric: true,
    cell: (line: Schemas['StatementLine']) => formatMoney(line[name]),
  })),
];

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
  const download = useMutation({
    mutationFn: async () => {
      // Read again with it, since days that are not final may have moved.
      const [file] = await Promise.all([
        bodyOf(api.GET('/v1/statement/csv', { params: { query }, parseAs: 'blob' })),
        statement.refetch(),
      ]);
      saveFile(`${['statement', query.from, query.to].filter(Boolean).join('-')}.csv`, file);
    },
  });
  const show = (selection: Selection): void => {
    setSearch(selection);
    void statement.refetch();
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
          <Button busy={download.isPending} onClick={() => download.mutate()}>
            Download CSV
          </Button>
        }
      >
        <Failure error={download.error} />
        <Loaded query={statement}>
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
                <PagedTable label="Statement" columns={COLUMNS} rows={lines} />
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
  return (
    <Form
      className="card toolbar"
      onSubmit={() =>
        onSubmit({ ...draft, campaignId: draft.campaignId.trim(), advertiserId: draft.advertiserId.trim() })
      }
    >
      <TextField label="First day" type="date" {...bind('from')} />
      <TextField label="Last day" type="date" min={draft.from} {...bind('to')} />
      <TextField label="Campaign id" placeholder="All" {...bind('campaignId')} />
      <TextField label="Advertiser id" placeholder="All" {...bind('advertiserId')} />
      <Button type="submit" look="primary">
        Show
      </Button>
    </Form>
  );
}
