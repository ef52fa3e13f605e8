import type { ReactNode } from 'react';
import type { Campaign, Reason } from '../api/types';
import { Badge, type BadgeLook } from '../ui/indicators';

export const STATES: Record<Campaign['state'], BadgeLook> = {
  live: ['Live', 'good'],
  scheduled: ['Scheduled', 'info'],
  not_approved: ['Not approved', 'warning'],
  unpublished: ['Unpublished', 'warning'],
  ended: ['Ended', 'neutral'],
  archived: ['Archived', 'neutral'],
};

export const REVIEWS: Record<Campaign['review'], BadgeLook> = {
  pending: ['Waiting for review', 'info'],
  approved: ['Approved', 'good'],
  rejected: ['Rejected', 'bad'],
};

/** Only the reasons that can keep a campaign from everyone. */
const DELIVERIES: Partial<Record<string, BadgeLook>> = {
  serving: ['Being shown', 'good'],
  unpublished: ['Not published', 'neutral'],
  not_approved: ['Not approved', 'neutral'],
  not_started: ['Not begun', 'neutral'],
  ended: ['Over', 'neutral'],
  archived: ['Over', 'neutral'],
  not_in_audience: ['No one to show it to', 'warning'],
  excluded: ['Everyone is excluded', 'warning'],
  outside_hours: ['Outside its hours', 'info'],
  budget_exhausted: ['Budget used up', 'warning'],
  daily_budget_exhausted: ['Today’s budget used up', 'warning'],
  advertiser_budget_exhausted: ['Advertiser’s balance used up', 'warning'],
  paced: ['Held back by pacing', 'info'],
  sold_out: ['Sold out', 'warning'],
} satisfies Partial<Record<Reason | 'serving', BadgeLook>>;

export function Delivery({ campaign: { delivery } }: { campaign: Campaign }): ReactNode {
  return <Badge look={DELIVERIES[delivery] ?? [delivery, 'neutral']} />;
}

/** "Live" is kept for a campaign that someone can see. */
export function State({ campaign }: { campaign: Campaign }): ReactNode {
  const { state, delivery, review } = campaign;
  if (state === 'not_approved') return <Badge look={REVIEWS[review]} />;
  return state === 'live' && delivery !== 'serving' ? (
    <Delivery campaign={campaign} />
  ) : (
    <Badge look={STATES[state]} />
  );
}
