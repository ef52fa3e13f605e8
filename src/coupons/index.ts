export { ClaimListService } from './claims/claim-list.service.js';
export { ClaimOutbox } from './claims/claim-outbox.js';
export { ClaimPublisher } from './claims/claim-publisher.js';
export { ClaimDecoder, campaignOrder } from './claims/claim-table.js';
export { COUPON_STORES, CouponsModule } from './coupons.module.js';
export { StockService } from './stock/stock.service.js';
