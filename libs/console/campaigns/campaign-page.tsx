import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import type { Campaign } from '../api/types';
import type { Versioned } from '../api/versions';
import { ChangesCard } from '../changes/changes-card';
import { useAllowed, useIsStaff } from '../session/caller';
import { DialogButton } from '../ui/dialog';
import { sentence } from '../ui/format';
import { Card, PageHeader, Values } from '../ui/layout';
import { Loaded, Note } from '../ui/states';
import { AudienceCard } from './audience-card';
import { BudgetCard } from './budget/budget-card';
import { SpendsCard } from './budget/spends-card';
import { useBudget, useCampaign, useStock } from './campaign-data';
import { AudienceSize, StockLevel } from './campaign-facts';
import { linkToCampaigns } from './campaign-list';
import { describeSettings } from './campaign-terms';
import { Delivery, State } from './delivery';
import { EditCampaignForm } from './editing/campaign-form';
import { CopyButton } from './editing/copy-button';
import { ArchiveButton, PublishToggle } from './editing/lifecycle';
import { ResultsCard } from './results/results-card';

export function CampaignPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useCampaign(id);
  return (
    <div className="stack">
      <Link to={linkToCampaigns()} className="back">
        ← All campaigns
      </Link>
      <Loaded query={query} lines={6}>
        {(campaign) => <CampaignDetails key={id} campaign={campaign} />}
      </Loaded>
    </div>
  );
}

function CampaignDetails({ campaign }: { campaign: Versioned<Campaign> }): ReactNode {
  const stock = useStock(campaign);
  const budget = useBudget(campaign.id);
  const [mayManage, isStaff] = [useAllowed('manage'), useIsStaff()];
  const isEditable = mayManage && campaign.state !== 'archived';
  return (
    <>
      <PageHeader
        title={campaign.name}
        actions={
          isEditable ? (
            <>
              <ArchiveButton campaign={campaign} />
              <CopyButton campaign={campaign} />
              <DialogButton label="Edit" title="Edit the campaign">
                <EditCampaignForm campaign={campaign} budget={budget.data} />
              </DialogButton>
              <PublishToggle campaign={campaign} look={campaign.published ? 'plain' : 'primary'} />
            </>
          ) : (
            mayManage && <CopyButton campaign={campaign} />
          )
        }
      >
        <State campaign={campaign} />
        <code>{campaign.id}</code>
      </PageHeader>
      <ReviewNote campaign={campaign} />
      <ResultsCard campaign={campaign} />
      <div className="pair">
        <Card title="Details">
          <Values
            look="facts"
            values={{
              ...describeSettings(campaign, 'beginAt', 'endAt', 'timeZone'),
              ...(isStaff && {
                ...describeSettings(campaign, 'priority'),
                'Meant for': <AudienceSize campaign={campaign} />,
              }),
              Stock: (
                <StockLevel stock={campaign.stock} claimed={stock.isError ? null : stock.data?.claimed} />
              ),
              ...describeSettings(campaign, 'advertiserId', 'content'),
            }}
          />
        </Card>
        <Card title="Serving">
          <Values
            look="facts"
            values={{
              'Right now': <Delivery campaign={campaign} />,
              ...(isStaff
                ? describeSettings(campaign, 'segments', 'placements', 'hours', 'weight')
                : describeSettings(campaign, 'placements', 'hours')),
              ...describeSettings(campaign, 'frequencyCap', 'price'),
            }}
          />
        </Card>
      </div>
      <div className="pair">
        <BudgetCard id={campaign.id} isEditable={isEditable} />
        {isStaff && <SpendsCard campaign={campaign} />}
      </div>
      {isStaff && <AudienceCard campaign={campaign} isEditable={isEditable} />}
      <ChangesCard of={{ campaignId: campaign.id }} />
    </>
  );
}

function ReviewNote({ campaign: { review, reviewReason, state } }: { campaign: Campaign }): ReactNode {
  const isStaff = useIsStaff();
  if (review === 'approved' || state === 'archived') return null;
  if (review === 'rejected')
    return (
      <Note tone="warning">
        The shop has rejected it{reviewReason === null ? '.' : `: ${sentence(reviewReason)}`} A change of its
        content or placements by its advertiser sends it for review again.
        {isStaff && <Link to="/reviews?review=rejected">Rejected campaigns</Link>}
      </Note>
    );
  return (
    <Note tone="info">
      It is not shown until the shop has approved it.
      {isStaff && <Link to="/reviews">Review it</Link>}
    </Note>
  );
}
