import type { ReactNode } from 'react';
import { AdvertiserName } from '../advertisers/advertiser-directory';
import type { BodyOf, Campaign, HoursWindow } from '../api/types';
import { SegmentLinks } from '../segments/segment-links';
import {
  formatCount,
  formatCountOf,
  formatMoney,
  formatWallClock,
  isMidnight,
  lastDayBefore,
} from '../ui/format';
import { Content } from './content/ad-preview';

type Setting = keyof BodyOf<'Campaigns_change'>;

/** What the console calls each field, and how it words a value of it. */
export type Terms<Fields> = {
  readonly [Name in keyof Fields]: readonly [label: string, describe: (value: Fields[Name]) => ReactNode];
};

export const WEEKDAYS = {
  mon: 'Mon',
  tue: 'Tue',
  wed: 'Wed',
  thu: 'Thu',
  fri: 'Fri',
  sat: 'Sat',
  sun: 'Sun',
};
export const CAP_PERIODS = { hour: 'an hour', day: 'a day', week: 'a week', campaign: 'in all' };
export const PRICE_UNITS = { click: 'a click', thousandImpressions: 'a thousand impressions' };

const yesOrNo = (isSo: boolean): string => (isSo ? 'Yes' : 'No');

function formatBound(instant: string): string {
  return formatWallClock(instant, {
    dateStyle: 'medium',
    timeStyle: isMidnight(instant) ? undefined : 'short',
  });
}

function formatEnd(endAt: string | null): string {
  if (endAt === null) return 'Never';
  return isMidnight(endAt)
    ? `${formatWallClock(lastDayBefore(endAt))}, at the end of the day`
    : formatBound(endAt);
}

function describeWindow({ days, from, to }: HoursWindow): string {
  const week = Object.entries(WEEKDAYS);
  const open = week.filter(([day]) => days.some((chosen) => chosen === day)).map(([, name]) => name);
  return `${open.length === week.length ? 'Every day' : open.join(', ')} ${from}–${to}${to < from ? ' the next day' : ''}`;
}

function describeSegments(segments: Campaign['segments']): ReactNode {
  const { include = [], exclude = [] } = segments ?? {};
  if (include.length + exclude.length === 0) return 'None';
  return (
    <>
      {include.length > 0 && (
        <div>
          Includes <SegmentLinks ids={include} />
        </div>
      )}
      {exclude.length > 0 && (
        <div>
          Excludes <SegmentLinks ids={exclude} />
        </div>
      )}
    </>
  );
}

export const CAMPAIGN_TERMS: Terms<Pick<Campaign, Setting>> = {
  name: ['Name', String],
  advertiserId: ['Advertiser', (id) => <AdvertiserName id={id} />],
  published: ['Published', yesOrNo],
  targeted: ['Targeted', yesOrNo],
  beginAt: ['Begins', formatBound],
  endAt: ['Ends', formatEnd],
  timeZone: ['Time zone', String],
  priority: ['Priority', String],
  stock: ['Stock', (stock) => (stock === null ? 'Unlimited' : formatCount(stock))],
  content: ['Content', (content) => <Content content={content} />],
  placements: ['Placements', (placements) => placements?.join(', ') || 'Everywhere'],
  weight: ['Weight', formatCount],
  hours: ['Hours', (hours) => hours?.map(describeWindow).join('; ') || 'At all hours'],
  segments: ['Segments', describeSegments],
  frequencyCap: [
    'Frequency cap',
    (cap) =>
      cap ? `${formatCountOf(cap.impressions, 'impression')} ${CAP_PERIODS[cap.per]} for each user` : 'None',
  ],
  price: ['Price', (price) => (price ? `${formatMoney(price.amount)} ${PRICE_UNITS[price.per]}` : 'None')],
};

/** Some of a campaign's settings in words, under their labels. */
export function describeSettings(campaign: Campaign, ...names: Setting[]): Record<string, ReactNode> {
  const entryOf = <Name extends Setting>(name: Name): [string, ReactNode] => {
    const [label, describe] = CAMPAIGN_TERMS[name];
    return [label, describe(campaign[name])];
  };
  return Object.fromEntries(names.map(entryOf));
}
