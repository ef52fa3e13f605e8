import type { Campaign } from '../../campaign/index.js';

type Ranked = Pick<Campaign, 'priority' | 'weight'>;

/**
 * Yields campaigns that come by priority descending, with equals in a random order: each place is drawn from those that
 * are left, in proportion to weight. Ordering by exponential variates at those rates does just that, and goes on doing
 * so if the caller passes some over.
 */
export function* drawCampaigns<Candidate extends Ranked>(
  campaigns: readonly Candidate[],
  random: () => number,
): Generator<Candidate> {
  for (const equals of Map.groupBy(campaigns, ({ priority }) => priority).values()) {
    const draws = equals.map((campaign) => ({ campaign, draw: -Math.log(1 - random()) / campaign.weight }));
    for (const { campaign } of draws.sort((first, second) => first.draw - second.draw)) yield campaign;
  }
}
