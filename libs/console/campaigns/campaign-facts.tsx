import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Campaign } from '../api/types';
import { useAllowed } from '../session/caller';
import {
  formatCount,
  formatCountOf,
  formatDays,
  formatMoney,
  formatWallClock,
  lastDayBefore,
} from '../ui/format';
import { Badge, type BadgeLook, Bar } from '../ui/indicators';
import { Loading } from '../ui/states';
import { useBudget, useStock } from './campaign-data';

export const STATES: Record<Campaign['state'], BadgeLook> = {
  live: ['Live', 'good'],
  scheduled: ['Scheduled', 'info'],
  unpublished: ['Unpublished', 'warning'],
  ended: ['Ended', 'neutral'],
  archived: ['Archived', 'neutral'],
};

export function CampaignLink({ campaign }: { campaign: Pick<Campaign, 'id' | 'name'> }): ReactNode {
  return useAllowed('read') ? <Link to={`/campaigns/${campaign.id}`}>{campaign.name}</Link> : campaign.name;
}

export function describeDays({ beginAt, endAt }: Pick<Campaign, 'beginAt' | 'endAt'>): string {
  return endAt === null
    ? `From ${formatWallClock(beginAt)}`
    : formatDays(beginAt.slice(0, 10), lastDayBefore(endAt));
}

export function AudienceSize({
  campaign: {
    targeted,
    audience: { users },
    segments,
  },
}: {
  campaign: Campaign;
}): ReactNode {
  const { include = [], exclude = [] } = segments ?? {};
  const groups = [
    users > 0 && formatCountOf(users, 'user'),
    include.length > 0 && formatCountOf(include.length, 'segment'),
  ].filter(Boolean);
  if (targeted && groups.length === 0) return <Badge look={['No one yet', 'warning']} />;
  return (
    <>
      {targeted ? groups.join(' and ') : <span className="muted">Everyone</span>}
      {exclude.length > 0 && <small>except {formatCountOf(exclude.length, 'segment')}</small>}
    </>
  );
}

function Pending({ error }: { error: Error | null }): ReactNode {
  return error === null ? <Loading lines={1} /> : <small title={error.message}>Unavailable</small>;
}

export function StockLevel({ campaign }: { campaign: Campaign }): ReactNode {
  return campaign.stock === null ? (
    <span className="muted">Unlimited</span>
  ) : (
    <LimitedStock id={campaign.id} stock={campaign.stock} />
  );
}

function LimitedStock({ id, stock }: { id: string; stock: number }): ReactNode {
  const { data, error } = useStock(id);
  if (data === undefined) return <Pending error={error} />;
  return (
    <div className="gauge">
      {formatCount(data.claimed)} <span className="muted">of {formatCount(stock)} claimed</span>
      <Bar share={stock === 0 ? 1 : data.claimed / stock} warnsWhenFull />
    </div>
  );
}

/** Spend against one of the two caps. */
export function Spend({ id, cap: which }: { id: string; cap: 'total' | 'daily' }): ReactNode {
  const { data, error } = useBudget(id);
  if (data === undefined) return <Pending error={error} />;
  const cap = data[which];
  const spent = which === 'total' ? data.spent : data.spentToday;
  return (
    <div className="gauge">
      {formatMoney(spent)}{' '}
      <span className="muted">{cap === null ? '· no cap' : `of ${formatMoney(cap)}`}</span>
      {cap !== null && <Bar share={cap === '0' ? 1 : Number(spent) / Number(cap)} warnsWhenFull />}
    </div>
  );
}
