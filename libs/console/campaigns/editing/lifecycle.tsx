import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useId } from 'react';
import { POLL_MS } from '../../api/cache';
import type { Campaign } from '../../api/types';
import type { Versioned } from '../../api/versions';
import { useSegments } from '../../segments/segment-data';
import { useIsStaff } from '../../session/caller';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { formatCountOf } from '../../ui/format';
import { Loaded, Note } from '../../ui/states';
import { announce } from '../../ui/toasts';
import type { Attempt } from '../../ui/use-submission';
import { refreshCampaigns, useBudget, useStock } from '../campaign-data';
import { describeSchedule } from '../campaign-facts';
import {
  CHANGING,
  UNCAPPED,
  archive,
  describeReach,
  isUncapped,
  pause,
  publish,
  readForPublishing,
} from './publishing';

function Reach({ campaign, nowMs }: { campaign: Campaign; nowMs: number }): ReactNode {
  const isStaff = useIsStaff();
  const hasOptOuts = useSegments({ enabled: isStaff }).data?.some(({ optOut, users }) => optOut && users > 0);
  const isSoldOut = useStock(campaign).data?.remaining === 0;
  const budget = useBudget(campaign.id).data;
  const isSpent = budget?.remaining === '0';
  const lacking = [isSoldOut && 'stock', isSpent && 'budget'].filter(Boolean).join(' and ');
  return (
    <>
      <p>
        {lacking ? 'It is meant for' : 'It will be shown to'} {describeReach(campaign, isStaff, nowMs)}.{' '}
        {hasOptOuts && 'Users who have opted out will not see it. '}
        {describeSchedule(campaign, campaign.timeZone)}.
      </p>
      {lacking && <Note tone="warning">No one will see it until it has more {lacking}.</Note>}
      {campaign.review !== 'approved' && (
        <Note tone="info">No one will see it until the shop has approved it.</Note>
      )}
      {isUncapped(campaign, budget) && <Note tone="warning">{UNCAPPED}</Note>}
    </>
  );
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

function PauseForm({ campaign }: { campaign: Campaign }): ReactNode {
  const claimed = useStock(campaign, { evenUnlimited: true }).data?.claimed;
  const submit = async (): Promise<void> => {
    await pause(campaign).finally(refreshCampaigns);
    announce(`“${campaign.name}” is paused.`);
  };
  return (
    <DialogForm submit="Pause" action={submit}>
      <p>It leaves every feed at once, and takes no more spend or claims. You can publish it again.</p>
      {claimed !== 0 && (
        <Note tone="warning">
          {claimed === undefined
            ? 'Coupons may have been claimed'
            : `Claimed so far: ${formatCountOf(claimed, 'coupon')}`}
          . Those not yet used are refused at the till until you publish it again.
        </Note>
      )}
    </DialogForm>
  );
}

/** Reads the campaign as it opens, or once its lists are at rest, and publishes only what it has described. */
function PublishForm({ campaign: { id } }: { campaign: Campaign }): ReactNode {
  const isStaff = useIsStaff();
  const query = useQuery({
    queryKey: ['publishing', useId()],
    queryFn: () => readForPublishing(id, isStaff),
    refetchInterval: ({ state }) => state.data?.isChanging === true && POLL_MS,
    staleTime: Infinity,
    gcTime: 0,
  });
  const promised = query.data?.isChanging === false ? query.data : undefined;
  const submit = async (campaign: Versioned<Campaign>): Promise<void> => {
    await publish(campaign, isStaff).finally(refreshCampaigns);
    announce(`“${campaign.name}” is published.`);
  };
  return (
    <DialogForm submit="Publish" action={promised && (() => submit(promised))}>
      <Loaded query={query} lines={2}>
        {(campaign) =>
          campaign.isChanging ? (
            <Note tone="warning">{CHANGING}</Note>
          ) : (
            <Reach campaign={campaign} nowMs={query.dataUpdatedAt} />
          )
        }
      </Loaded>
    </DialogForm>
  );
}

export function ArchiveButton({ campaign }: { campaign: Versioned<Campaign> }): ReactNode {
  const { name } = campaign;
  const submit = async (attempt: Attempt): Promise<void> => {
    await archive(campaign, attempt).finally(refreshCampaigns);
    announce(`“${name}” is archived.`);
  };
  return (
    <DialogButton label="Archive" title={`Archive “${name}”?`}>
      <DialogForm submit="Archive" look="danger" action={submit}>
        <p>
          This cannot be undone. It leaves every feed, its unused coupons expire, and its ID can never be used
          again. Its reports stay.
        </p>
      </DialogForm>
    </DialogButton>
  );
}
