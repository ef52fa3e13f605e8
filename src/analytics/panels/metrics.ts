import { formatMoney } from '#core';
import type { PanelMetrics } from './panel-results.js';

/** The additive measures: the number of events of one type, or the sum of their amounts. */
export const SUMS = {
  views: ['n', 'view'],
  impressions: ['n', 'impression'],
  clicks: ['n', 'click'],
  conversions: ['n', 'conversion'],
  claims: ['n', 'claim'],
  redeemed: ['n', 'redemption'],
  givenBack: ['n', 'redemption_reversed'],
  sales: ['micros', 'conversion'],
  refunds: ['micros', 'refund'],
  spend: ['micros', 'spend'],
} as const;

export type Sums = Record<keyof typeof SUMS, bigint>;

export const NO_SUMS: Sums = {
  views: 0n,
  impressions: 0n,
  clicks: 0n,
  conversions: 0n,
  claims: 0n,
  redeemed: 0n,
  givenBack: 0n,
  sales: 0n,
  refunds: 0n,
  spend: 0n,
};

export function toMetrics(sums: Sums = NO_SUMS, sessions: number = 0, users: number = 0): PanelMetrics {
  const [impressions, clicks] = [Number(sums.impressions), Number(sums.clicks)];
  return {
    views: Number(sums.views),
    sessions,
    users,
    impressions,
    clicks,
    conversions: Number(sums.conversions),
    claims: Number(sums.claims),
    ctr: impressions === 0 ? null : clicks / impressions,
    revenue: formatMoney(sums.sales - sums.refunds),
    spend: formatMoney(sums.spend),
    refunds: formatMoney(sums.refunds),
    redemptions: Number(sums.redeemed - sums.givenBack),
  };
}
