import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useId } from 'react';
import { POLL_MS } from '../../api/cache';
import { api, bodyOf } from '../../api/client';
import type { Campaign } from '../../api/types';
import type { Versioned } from '../../api/versions';
import { isUnfinished } from '../../imports/import-data';
import { OWNERS } from '../../lists/user-list';
import { useSegments } from '../../segments/segment-data';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { formatCountOf } from '../../ui/format';
import { Loaded, Note } from '../../ui/states';
import { announce } from '../../ui/toasts';
import type { Attempt } from '../../ui/use-submission';
import {
  atCampaign,
  changeCampaign,
  readCampaign,
  refreshCampaigns,
  useBudget,
  useStock,
} from '../campaign-data';
import { describeSchedule } from '../campaign-facts';

function describeReach({ targeted, audience: { users }, segments, endAt }: Campaign, nowMs: number): string {
  if (endAt !== null && Date.parse(endAt) <= nowMs) return 'no one, since its last day has passed';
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

function Reach({ campaign, nowMs }: { campaign: Campaign; nowMs: number }): ReactNode {
  const hasOptOuts = useSegments().data?.some(({ optOut, users }) => optOut && users > 0);
  const isSoldOut = useStock(campaign).data?.remaining === 0;
  const isSpent = useBudget(campaign.id).data?.remaining === '0';
  const lacking = [isSoldOut && 'stock', isSpent && 'budget'].filter(Boolean).join(' and ');
  return (
    <>
      <p>
        {lacking ? 'It is meant for' : 'It will be shown to'} {describeReach(campaign, nowMs)}.{' '}
        {hasOptOuts && 'Users who have opted out will not see it. '}
        {describeSchedule(campaign, campaign.timeZone)}.
      </p>
      {lacking && <Note tone="warning">No one will see it until it has more {lacking}.</Note>}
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

/** Without a version: no colleague's edit must stand in the way of stopping a campaign. */
function PauseForm({ campaign }: { campaign: Campaign }): ReactNode {
  const { id, name } = campaign;
  const claimed = useStock(campaign, { evenUnlimited: true }).data?.claimed;
  const pause = async (): Promise<void> => {
    await changeCampaign(id, { published: false });
    announce(`“${name}” is paused.`);
  };
  return (
    <DialogForm submit="Pause" action={pause}>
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

/** Whether an upload or a revert is about to change its own list, or a segment that it names. */
async function isListChanging({ id, segments }: Campaign): Promise<boolean> {
  const lists = [
    [OWNERS.campaign.imports, id] as const,
    ...[...(segments?.include ?? []), ...(segments?.exclude ?? [])].map(
      (own) => [OWNERS.segment.imports, own] as const,
    ),
  ];
  const pages = await Promise.all(
    lists.map(([route, own]) =>
      bodyOf(api.GET(route, { params: { path: { id: own }, query: { limit: 1, dryRuns: 'false' } } })),
    ),
  );
  return pages.some(({ items }) => items.some(isUnfinished));
}

async function publish(promised: Versioned<Campaign>, { mayHaveLanded }: Attempt): Promise<void> {
  const { id, name, audience, etag } = promised;
  const current = await readCampaign(id);
  if (mayHaveLanded && current.published) await refreshCampaigns();
  // An upload leaves the ETag alone.
  else if (current.audience.version !== audience.version || (await isListChanging(current)))
    throw new Error('Its list has changed since you opened this, so it was not published. Open this again.');
  else await changeCampaign(id, { published: true }, etag);
  announce(`“${name}” is published.`);
}

/** Reads the campaign as it opens, or once its lists are at rest, and publishes only what it has described. */
function PublishForm({ campaign: { id } }: { campaign: Campaign }): ReactNode {
  const query = useQuery({
    queryKey: ['publishing', useId()],
    queryFn: async () => {
      // The campaign is read again, since an upload may have ended between the two.
      const isChanging = await isListChanging(await readCampaign(id));
      return { campaign: await readCampaign(id), isChanging };
    },
    refetchInterval: ({ state }) => state.data?.isChanging === true && POLL_MS,
    staleTime: Infinity,
    gcTime: 0,
  });
  const promised = query.data?.isChanging === false ? query.data.campaign : undefined;
  return (
    <DialogForm submit="Publish" action={promised && ((attempt) => publish(promised, attempt))}>
      <Loaded query={query} lines={2}>
        {({ campaign, isChanging }) =>
          isChanging ? (
            <Note tone="warning">
              An upload is changing whom it reaches. It can be published once that has ended.
            </Note>
          ) : (
            <Reach campaign={campaign} nowMs={query.dataUpdatedAt} />
          )
        }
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
