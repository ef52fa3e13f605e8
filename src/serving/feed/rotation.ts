import type { Campaign } from '../../campaign/index.js';

type Ranked = Pick<Campaign, 'priority' | 'weight'>;

/**
 * Takes up to `limit` of the campaigns, which come by priority descending. Among equals, each place is drawn from those
 * that are left, in proportion to weight: ordering by exponential variates at those rates does just that.
 */
export function drawCampaigns<Candidate extends Ranked>(
  campaigns: readonly Candidate[],
  limit: number,
  random: () => number,
): Candidate[] {
  const lowestPriority = campaigns[limit - 1]?.priority ?? -Infinity;
  return campaigns
    .filter(({ priority }) => priority >= lowestPriority)
    .map((campaign) => ({ campaign, draw: -Math.log(1 - random()) / campaign.weight }))
    .sort((first, second) => second.campaign.priority - first.campaign.priority || first.draw - second.draw)
    .slice(0, limit)
    .map(({ campaign }) => campaign);
}
