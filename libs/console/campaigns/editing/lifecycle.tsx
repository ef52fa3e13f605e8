import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useId } from 'react';
import { api } from '../../api/client';
import type { Campaign } from '../../api/types';
import type { Versioned } from '../../api/versions';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { formatCountOf } from '../../ui/format';
import { Loaded } from '../../ui/states';
import { announce } from '../../ui/toasts';
import type { Attempt } from '../../ui/use-submission';
import { atCampaign, changeCampaign, readCampaign, refreshCampaigns } from '../campaign-data';
import { describeSchedule } from '../campaign-facts';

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
  const { name, published, state } = campaign;
  if (state === 'archived' || state === 'ended') return null;
  const verb = published ? 'Pause' : 'Publish';
  return (
    <DialogButton label={verb} aria-label={`${verb} ${name}`} title={`${verb} “${name}”?`} look={look}>
      {published ? <PauseForm campaign={campaign} /> : <PublishForm campaign={campaign} />}
    </DialogButton>
  );
}

/** Without a version: no colleague's edit must stand in the way of stopping a campaign. */
function PauseForm({ campaign: { id, name } }: { campaign: Campaign }): ReactNode {
  const pause = async (): Promise<void> => {
    await changeCampaign(id, { published: false });
    announce(`“${name}” is paused.`);
  };
  return (
    <DialogForm submit="Pause" action={pause}>
      <p>It leaves every feed at once, and takes no more spend or claims. You can publish it again.</p>
    </DialogForm>
  );
}

async function publish(promised: Versioned<Campaign>, { mayHaveLanded }: Attempt): Promise<void> {
  const { id, name, audience, etag } = promised;
  const current = await readCampaign(id);
  if (mayHaveLanded && current.published) await refreshCampaigns();
  // An upload leaves the ETag alone.
  else if (current.audience.version !== audience.version)
    throw new Error('Its list has changed since you opened this, so it was not published. Open this again.');
  else await changeCampaign(id, { published: true }, etag);
  announce(`“${name}” is published.`);
}

/** Reads the campaign once, as it opens, and publishes only what it has described. */
function PublishForm({ campaign: { id } }: { campaign: Campaign }): ReactNode {
  const query = useQuery({
    queryKey: ['publishing', useId()],
    queryFn: () => readCampaign(id),
    staleTime: Infinity,
    gcTime: 0,
  });
  const promised = query.data;
  return (
    <DialogForm submit="Publish" action={promised && ((attempt) => publish(promised, attempt))}>
      <Loaded query={query} lines={2}>
        {(campaign) => (
          <p>
            It will be shown to {describeReach(campaign)}. {describeSchedule(campaign, campaign.timeZone)}.
          </p>
        )}
      </Loaded>
    </DialogForm>
  );
}

export function ArchiveButton({
  campaign: { id, name, etag },
}: {
  campaign: Versioned<Campaign>;
}): ReactNode {
  const archive = async ({ mayHaveLanded }: Attempt): Promise<void> => {
    const isDone = mayHaveLanded && (await readCampaign(id)).state === 'archived';
    const header = { 'If-Match': isDone ? undefined : etag };
    await api
      .DELETE('/v1/campaigns/{id}', { params: { ...atCampaign(id), header } })
      .finally(refreshCampaigns);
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
