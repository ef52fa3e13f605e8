import { type ReactNode, useState } from 'react';
import { Link, useNavigate } from 'react-router';
import { api, bodyOf } from '../api/client';
import type { Advertiser, Budget } from '../api/types';
import { ignoreNotFound } from '../api/versions';
import { Spend, Unavailable } from '../campaigns/campaign-facts';
import { useAllowed } from '../session/caller';
import { DialogButton, DialogForm } from '../ui/dialog';
import { IdField, TextField } from '../ui/form';
import { PageHeader } from '../ui/layout';
import { Empty, Loaded, Loading } from '../ui/states';
import { type Column, PagedTable } from '../ui/table';
import { announce } from '../ui/toasts';
import { useDraft } from '../ui/use-draft';
import type { Attempt } from '../ui/use-submission';
import { linkToAdvertiser, refreshAdvertisers, useAdvertisers } from './advertiser-directory';
import { describeBalance, useBalance } from './balance-card';

const COLUMNS: Column<Advertiser>[] = [
  {
    title: 'Advertiser',
    cell: ({ id, name }) => (
      <>
        <Link to={linkToAdvertiser(id)}>{name}</Link>
        <small>{id}</small>
      </>
    ),
  },
  {
    title: 'Spent in all',
    cell: ({ id }) => (
      <FromBalance id={id} show={({ spent, total }) => <Spend spent={spent} cap={total} />} />
    ),
  },
  { title: 'Left to spend', numeric: true, cell: ({ id }) => <FromBalance id={id} show={describeBalance} /> },
];

function FromBalance({ id, show }: { id: string; show: (budget: Budget) => ReactNode }): ReactNode {
  const { data, isError } = useBalance(id);
  if (isError) return <Unavailable />;
  return data === undefined ? <Loading lines={1} /> : show(data);
}

export function AdvertiserList(): ReactNode {
  const [search, setSearch] = useState('');
  const words = search.toLowerCase().split(/\s+/);
  return (
    <div className="stack">
      <PageHeader
        title="Advertisers"
        actions={
          useAllowed('manage') && (
            <DialogButton label="New advertiser" title="New advertiser" look="primary">
              <NewAdvertiserForm />
            </DialogButton>
          )
        }
      >
        Who pays for campaigns, and how much each has left.
      </PageHeader>
      <div className="card stack">
        <search className="toolbar">
          <TextField
            label="Search"
            type="search"
            placeholder="Name or ID"
            value={search}
            onChange={setSearch}
          />
        </search>
        <Loaded query={useAdvertisers()}>
          {(all) => {
            const rows = [...all.values()].filter(({ id, name }) =>
              words.every((word) => `${id} ${name}`.toLowerCase().includes(word)),
            );
            if (rows.length === 0)
              return <Empty title={all.size === 0 ? 'No advertisers yet' : 'No advertiser matches'} />;
            return (
              <PagedTable
                key={search}
                label="Advertisers"
                rows={rows}
                rowKey={({ id }) => id}
                columns={COLUMNS}
              />
            );
          }}
        </Loaded>
      </div>
    </div>
  );
}

function NewAdvertiserForm(): ReactNode {
  const navigate = useNavigate();
  const [draft, bind] = useDraft({ name: '', id: '' });
  const create = async ({ mayHaveLanded }: Attempt): Promise<void> => {
    const [id, name] = [draft.id, draft.name.trim()];
    const read = (): Promise<Advertiser> =>
      bodyOf(api.GET('/v1/advertisers/{id}', { params: { path: { id } } }));
    const isDone = mayHaveLanded && (await read().catch(ignoreNotFound))?.name === name;
    if (!isDone) await api.POST('/v1/advertisers', { body: { id, name } }).finally(refreshAdvertisers);
    announce('Advertiser created. It has no cap until you add a prepayment.');
    await navigate(linkToAdvertiser(id));
  };
  return (
    <DialogForm submit="Create" action={create} fieldNames={{ id: 'ID' }}>
      <div className="pair">
        <TextField label="Name" path="name" required maxLength={200} {...bind('name')} />
        <IdField required {...bind('id')} />
      </div>
    </DialogForm>
  );
}
