import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { useAllowed } from '../session/caller';
import { DialogButton } from '../ui/dialog';
import { formatWallClock, isMidnight, lastDayBefore } from '../ui/format';
import { Badge } from '../ui/indicators';
import { Card, PageHeader, Values } from '../ui/layout';
import { Loaded } from '../ui/states';
import { AudienceCard } from './audience/audience-card';
import { BudgetCard } from './budget/budget-card';
import { SpendsCard } from './budget/spends-card';
import { type VersionedCampaign, campaignQuery } from './campaign-data';
import { AudienceSize, STATES, StockLevel } from './campaign-facts';
import { EditCampaignForm } from './editing/campaign-form';
import { ArchiveButton, PublishToggle } from './editing/lifecycle';

export function CampaignPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useQuery(campaignQuery(id));
  return (
    <div className="stack">
      <Link to="/campaigns" className="back">
        ← All campaigns
      </Link>
      <Loaded query={query} lines={6}>
        {(versioned) => <CampaignDetails key={id} {...versioned} />}
      </Loaded>
    </div>
  );
}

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

function CampaignDetails({ campaign, etag }: VersionedCampaign): ReactNode {
  const isEditable = useAllowed('manage') && campaign.state !== 'archived';
  return (
    <>
      <PageHeader
        title={campaign.name}
        actions={
          isEditable && (
            <>
              <ArchiveButton campaign={campaign} />
              <DialogButton label="Edit" title="Edit the campaign">
                <EditCampaignForm campaign={campaign} etag={etag} />
              </DialogButton>
              <PublishToggle campaign={campaign} look={campaign.published ? 'plain' : 'primary'} />
            </>
          )
        }
      >
        <Badge look={STATES[campaign.state]} />
        <code>{campaign.id}</code>
      </PageHeader>
      <div className="pair">
        <Card title="Details">
          <Values
            look="facts"
            values={{
              Begins: formatBound(campaign.beginAt),
              Ends: formatEnd(campaign.endAt),
              'Time zone': campaign.timeZone,
              Priority: campaign.priority,
              'Shown to': <AudienceSize campaign={campaign} />,
              Stock: <StockLevel campaign={campaign} />,
              Content: campaign.content ? <pre>{JSON.stringify(campaign.content, null, 2)}</pre> : 'None',
            }}
          />
        </Card>
        <BudgetCard id={campaign.id} isEditable={isEditable} />
      </div>
      <AudienceCard campaign={campaign} isEditable={isEditable} />
      <SpendsCard id={campaign.id} />
    </>
  );
}
