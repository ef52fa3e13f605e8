import type { ReactNode } from 'react';
import { api } from '../../api/client';
import type { Campaign } from '../../api/types';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { formatCountOf } from '../../ui/format';
import { announce } from '../../ui/toasts';
import { atCampaign, changeCampaign, refreshCampaigns } from '../campaign-data';
import { describeDays } from '../campaign-facts';

function describeReach({ targeted, audience: { users }, segments }: Campaign): string {
  const { include = [], exclude = [] } = segments ?? {};
  const groups = [
    users > 0 && `the ${formatCountOf(users, 'user')} on its list`,
    include.length > 0 && `the users of ${formatCountOf(include.length, 'included segment')}`,
  ].filter(Boolean);
  if (targeted && groups.length === 0) return 'no one until you upload a list or include a segment';
  const exception =
    exclude.length > 0 ? `, except the users of ${formatCountOf(exclude.length, 'excluded segment')}` : '';
  return (targeted ? groups.join(' and ') : 'everyone') + exception;
}

export function PublishToggle({
  campaign,
  look,
}: {
  campaign: Campaign;
  look?: 'plain' | 'primary';
}): ReactNode {
  const { id, name, published, state } = campaign;
  if (state === 'archived' || state === 'ended') return null;
  const verb = published ? 'Pause' : 'Publish';
  const toggle = async (): Promise<void> => {
    await changeCampaign(id, { published: !published });
    announce(`“${name}” is ${published ? 'paused' : 'published'}.`);
  };
  return (
    <DialogButton label={verb} aria-label={`${verb} ${name}`} title={`${verb} “${name}”?`} look={look}>
      <DialogForm submit={verb} action={toggle}>
        <p>
          {published
            ? 'It leaves every feed at once, and takes no more spend or claims. You can publish it again.'
            : `It will be shown to ${describeReach(campaign)}. Schedule: ${describeDays(campaign)}.`}
        </p>
      </DialogForm>
    </DialogButton>
  );
}

export function ArchiveButton({ campaign: { id, name } }: { campaign: Campaign }): ReactNode {
  const archive = async (): Promise<void> => {
    await api.DELETE('/v1/campaigns/{id}', { params: atCampaign(id) });
    await refreshCampaigns();
    announce(`“${name}” is archived.`);
  };
  return (
    <DialogButton label="Archive" title={`Archive “${name}”?`}>
      <DialogForm submit="Archive" look="danger" action={archive}>
        <p>
          This cannot be undone. It leaves every feed, and its ID can never be used again. Its reports stay.
        </p>
      </DialogForm>
    </DialogButton>
  );
}
