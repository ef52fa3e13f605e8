import { api, bodyOf } from '../../api/client';
import type { Budget, Campaign } from '../../api/types';
import type { Versioned } from '../../api/versions';
import { isUnfinished } from '../../imports/import-data';
import { OWNERS } from '../../lists/user-list';
import { formatCountOf } from '../../ui/format';
import type { Attempt } from '../../ui/use-submission';
import { atCampaign, readCampaign } from '../campaign-data';

// The writes and words that one campaign's buttons share with those for several. The caller refreshes afterwards.

export const UNCAPPED =
  'It has a price and no cap of its own, so only its advertiser’s cap, if there is one, limits what it spends.';

export const CHANGING = 'An upload is changing whom it reaches. It can be published once that has ended.';

export function isUncapped(
  { price }: Campaign,
  caps: Pick<Budget, 'total' | 'daily'> | null | undefined,
): boolean {
  return price !== null && caps?.total === null && caps.daily === null;
}

/** An advertiser is not told of the shop's lists. */
export function describeReach(campaign: Campaign, isStaff: boolean, nowMs: number): string {
  const {
    targeted,
    audience: { users },
    segments,
    endAt,
  } = campaign;
  if (endAt !== null && Date.parse(endAt) <= nowMs) return 'no one, since its last day has passed';
  if (!isStaff) return targeted ? 'the shoppers whom the shop has chosen' : 'the shop’s shoppers';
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

/** Whether an upload or a revert is about to change its own list, or a segment that it names. Only staff may ask. */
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

/** A campaign as a dialog describes it before publishing. */
export async function readForPublishing(
  id: string,
  isStaff: boolean,
): Promise<Versioned<Campaign> & { isChanging: boolean }> {
  const isChanging = isStaff && (await isListChanging(await readCampaign(id)));
  // It is read again, since an upload may have ended between the two.
  return { ...(await readCampaign(id)), isChanging };
}

/** Publishes only the campaign that the dialog has described. */
export async function publish(promised: Versioned<Campaign>, isStaff: boolean): Promise<void> {
  const { id, audience, etag } = promised;
  const current = await readCampaign(id);
  if (current.published) return;
  if (isStaff && (await isListChanging(current))) throw new Error(CHANGING);
  // An upload leaves the ETag alone.
  if (current.audience.version !== audience.version)
    throw new Error('Its list has changed since you opened this, so it was not published. Open this again.');
  const params = { ...atCampaign(id), header: { 'If-Match': etag } };
  await api.PATCH('/v1/campaigns/{id}', { params, body: { published: true } });
}

/** Without a version: no colleague's edit must stand in the way of stopping a campaign. */
export async function pause({ id }: Campaign): Promise<void> {
  await api.PATCH('/v1/campaigns/{id}', { params: atCampaign(id), body: { published: false } });
}

export async function archive({ id, etag }: Versioned<Campaign>, { mayHaveLanded }: Attempt): Promise<void> {
  const isDone = mayHaveLanded && (await readCampaign(id)).state === 'archived';
  const header = { 'If-Match': isDone ? undefined : etag };
  await api.DELETE('/v1/campaigns/{id}', { params: { ...atCampaign(id), header } });
}
