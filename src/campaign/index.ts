export { ListHistory, type PastMemberships } from './audience/list-history.js';
export { MembershipReader, type UserPartition } from './audience/membership-reader.js';
export { TARGETING_TABLE, countedPeriodsFrom, impressionsKey } from './audience/targeting.js';
export { CAMPAIGN_STORES, CampaignModule } from './campaign.module.js';
export { CampaignHistory } from './catalog/campaign-history.js';
export {
  type CampaignCopy,
  type CampaignEdit,
  type CampaignHook,
  CampaignHooks,
} from './catalog/campaign-hooks.js';
export { CampaignId, campaignIdSchema } from './catalog/campaign-id.js';
export { CampaignPresenter } from './catalog/campaign-presenter.js';
export {
  type BillingTerms,
  allBillingTerms,
  campaignIdsOf,
  findCampaign,
} from './catalog/campaign-queries.js';
export type { Campaign } from './catalog/campaign-row.js';
export { campaignCardSchema, presentCard } from './catalog/campaign-schemas.js';
export { CampaignSnapshot } from './catalog/campaign-snapshot.js';
export { ARCHIVED, CampaignService, refuseArchived } from './catalog/campaign.service.js';
export { segmentListId } from './catalog/list-id.js';
export type { Usage } from './catalog/listing-schemas.js';
export { type LiveSet, isPersonal } from './catalog/live-set.js';
export { stateAt, takesSpend } from './catalog/schedule.js';
export { type FrequencyCap, WEEKDAYS, costPerEvent, placementSchema } from './catalog/serving-fields.js';
export { SegmentSnapshot } from './segments/segment-snapshot.js';
