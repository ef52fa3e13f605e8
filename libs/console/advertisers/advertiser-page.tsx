import { useQuery } from '@tanstack/react-query';
import { type ReactNode, use, useState } from 'react';
import { Link, useParams } from 'react-router';
import { MembersCard } from '../access/members';
import { api } from '../api/client';
import type { Advertiser } from '../api/types';
import { type Versioned, versionedBodyOf } from '../api/versions';
import { useCampaigns } from '../campaigns/campaign-data';
import { CAMPAIGN_COLUMNS } from '../campaigns/campaign-columns';
import { ChangesCard } from '../changes/changes-card';
import { CallerContext, useAllowed, useIsStaff } from '../session/caller';
import { DialogButton, DialogForm } from '../ui/dialog';
import { TextField } from '../ui/form';
import { Card, PageHeader } from '../ui/layout';
import { PagedList } from '../ui/paged-list';
import { Loaded } from '../ui/states';
import { announce } from '../ui/toasts';
import { refreshAdvertisers } from './advertiser-directory';
import { BalanceCard } from './balance-card';

const { name, state, spent, spentToday } = CAMPAIGN_COLUMNS;
const COLUMNS = [name, state, spent, spentToday];

export function AdvertiserPage(): ReactNode {
  const { id = '' } = useParams();
  return (
    <div className="stack">
      <Link to="/advertisers" className="back">
        ← All advertisers
      </Link>
      <Account key={id} id={id} />
    </div>
  );
}

export function OwnAccountPage(): ReactNode {
  return (
    <div className="stack">
      <Account id={use(CallerContext).advertiserId ?? ''} />
    </div>
  );
}

function Account({ id }: { id: string }): ReactNode {
  const [mayManage, isAdmin, isStaff] = [useAllowed('manage'), useAllowed('admin'), useIsStaff()];
  const query = useQuery({
    queryKey: ['advertisers', 'one', id],
    queryFn: () => versionedBodyOf(api.GET('/v1/advertisers/{id}', { params: { path: { id } } })),
  });
  const campaigns = useCampaigns({ advertiserId: id, include: 'usage', limit: 10 });
  return (
    <Loaded query={query} lines={6}>
      {(advertiser) => (
        <>
          <PageHeader
            title={advertiser.name}
            actions={
              <>
                <Link to={`/statement?advertiserId=${encodeURIComponent(id)}`}>Statement</Link>
                {mayManage && isStaff && (
                  <DialogButton label="Rename" title="Rename the advertiser">
                    <RenameForm advertiser={advertiser} />
                  </DialogButton>
                )}
              </>
            }
          >
            <code>{id}</code>
          </PageHeader>
          <BalanceCard id={id} />
          <Card title="Campaigns">
            <PagedList
              label="Campaigns"
              list={campaigns}
              columns={COLUMNS}
              rowKey={(row) => row.id}
              empty="No campaigns yet"
            />
          </Card>
          {isAdmin && <MembersCard advertiserId={id} />}
          <ChangesCard of={{ advertiserId: id }} />
        </>
      )}
    </Loaded>
  );
}

function RenameForm({ advertiser }: { advertiser: Versioned<Advertiser> }): ReactNode {
  const [typed, setTyped] = useState(advertiser.name);
  const rename = async (): Promise<void> => {
    const params = { path: { id: advertiser.id }, header: { 'If-Match': advertiser.etag } };
    await api
      .PATCH('/v1/advertisers/{id}', { params, body: { name: typed.trim() } })
      .finally(refreshAdvertisers);
    announce('Advertiser renamed.');
  };
  return (
    <DialogForm submit="Save" action={rename}>
      <TextField label="Name" path="name" required maxLength={200} value={typed} onChange={setTyped} />
    </DialogForm>
  );
}
