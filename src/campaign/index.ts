export { AUDIENCE_FOLDER } from './audience/audience-files.js';
export { listsOfDamagedFiles } from './audience/damaged-lists.js';
export { ListFiles, isUnreadable } from './audience/list-files.js';
export { ReachCheck } from './audience/reach-check.js';
export { StoredMemberships, type PastMemberships } from './audience/stored-memberships.js';
export { MembershipReader, type UserPartition } from './audience/membership-reader.js';
export { REDEMPTIONS_END_MS, TARGETING_TABLE, impressionsKey } from './audience/targeting.js';
export { CAMPAIGN_STORES, CampaignModule } from './campaign.module.js';
export { CampaignEditions, type PricingTerms } from './campaigns/campaign-editions.js';
export {
  type CampaignCopy,
  type CampaignEdit,
  type CampaignHook,
  CampaignHooks,
} from './campaigns/campaign-hooks.js';
export { CampaignId, campaignIdSchema } from './campaigns/campaign-id.js';
export {
  type BillingTerms,
  advertiserIdsOf,
  allBillingTerms,
  approvedCampaignIdsOf,
  campaignIdsOf,
  campaignNames,
  findCampaign,
} from './campaigns/campaign-queries.js';
export type { Campaign } from './campaigns/campaign-row.js';
export { campaignCardSchema, presentCard } from './campaigns/campaign-schemas.js';
export { CampaignSnapshot } from './campaigns/campaign-snapshot.js';
export { ADVERTISER_FIXED, ARCHIVED, CampaignService, refuseArchived } from './campaigns/campaign.service.js';
export { segmentListId } from './campaigns/list-id.js';
export type { Usage } from './campaigns/listing-schemas.js';
export { type LiveSet, isPersonal } from './campaigns/live-set.js';
export { stateAt, takesSpend } from './campaigns/schedule.js';
export { withoutShopFields } from './campaigns/self-service.js';
export { type FrequencyCap, costPerEvent, placementSchema } from './campaigns/serving-fields.js';
export { SegmentSnapshot } from './segments/segment-snapshot.js';
