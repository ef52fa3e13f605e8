export { ClaimOutbox } from './claims/claim-outbox.js';
export { COUPON_STORES, CouponsModule } from './coupons.module.js';
export { StockService } from './stock/stock.service.js';
