export { ERASURES } from './erasure/erasure-row.js';
export { erasedSince, erasurePasses, tombstoneSalt, tombstonesSince } from './erasure/tombstones.js';
export { type Erasure, type PersonalDataStore, PersonalDataRegistry } from './personal-data.js';
export { PRIVACY_STORES, PrivacyModule } from './privacy.module.js';
