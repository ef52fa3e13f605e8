export { ClaimListService } from './claims/claim-list.service.js';
export { ClaimOutbox } from './claims/claim-outbox.js';
export { ClaimPublisher } from './claims/claim-publisher.js';
export { CLAIM_TABLE, ClaimDecoder, campaignOrder, claimKey } from './claims/claim-table.js';
export { COUPON_STORES, CouponsModule } from './coupons.module.js';
export { StockService } from './stock/stock.service.js';
