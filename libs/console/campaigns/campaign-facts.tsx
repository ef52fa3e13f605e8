import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Campaign } from '../api/types';
import { useAllowed } from '../session/caller';
import {
  READERS_ZONE,
  formatCount,
  formatCountOf,
  formatDays,
  formatInZone,
  formatMoney,
  formatWallClock,
  lastDayBefore,
} from '../ui/format';
import { Badge, Bar } from '../ui/indicators';
import { Loading } from '../ui/states';
import { useCampaignDirectory } from './campaign-directory';

export function CampaignLink({ campaign }: { campaign: Pick<Campaign, 'id' | 'name'> }): ReactNode {
  return useAllowed('read') ? <Link to={`/campaigns/${campaign.id}`}>{campaign.name}</Link> : campaign.name;
}

/** Just the id for a key that may not read campaigns, and for an id that only events know. */
export function CampaignName({ id }: { id: string }): ReactNode {
  const campaign = useCampaignDirectory().get(id);
  return campaign === undefined ? id : <CampaignLink campaign={campaign} />;
}

export function describeDays({ beginAt, endAt }: Pick<Campaign, 'beginAt' | 'endAt'>): string {
  return endAt === null
    ? `From ${formatWallClock(beginAt)}`
    : formatDays(beginAt.slice(0, 10), lastDayBefore(endAt));
}

/** To the minute, on the clock of a zone: by default the reader's. */
export function describeSchedule(
  { beginAt, endAt }: Pick<Campaign, 'beginAt' | 'endAt'>,
  timeZone: string = READERS_ZONE,
): string {
  const begin = `From ${formatInZone(beginAt, timeZone)}`;
  return endAt === null ? begin : `${begin} until ${formatInZone(endAt, timeZone)}`;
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

export function Unavailable(): ReactNode {
  return <small>Unavailable just now</small>;
}

/** `claimed` is null where it could not be read, and undefined until it has been. */
export function StockLevel({
  stock,
  claimed,
}: {
  stock: number | null;
  claimed: number | null | undefined;
}): ReactNode {
  if (stock === null) return <span className="muted">Unlimited</span>;
  if (claimed === undefined) return <Loading lines={1} />;
  if (claimed === null) return <Unavailable />;
  return (
    <div className="gauge">
      <span>{formatCount(claimed)}</span> <span className="muted">of {formatCount(stock)} claimed</span>
      <Bar share={stock === 0 ? 1 : claimed / stock} warnsWhenFull />
    </div>
  );
}

export function Spend({ spent, cap }: { spent: string; cap: string | null }): ReactNode {
  return (
    <div className="gauge">
      <span>{formatMoney(spent)}</span>{' '}
      <span className="muted">{cap === null ? '· no cap' : `of ${formatMoney(cap)}`}</span>
      {cap !== null && <Bar share={cap === '0' ? 1 : Number(spent) / Number(cap)} warnsWhenFull />}
    </div>
  );
}
