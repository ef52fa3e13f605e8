export { type ErasedEvents, countErasedEvents } from './erasure/erased-events.js';
export { ERASURES } from './erasure/erasure-row.js';
export { type LateSession, requestSessionErasures } from './erasure/session-erasures.js';
export { ErasureGate, type GateCheck, MAX_LOOKUPS } from './gate/erasure-gate.js';
export { SWEEP_QUEUE } from './gate/sweep-messages.js';
export { SUBJECT_PREFIXES, UNENDED } from './gate/tombstones.js';
export {
  type ErasedUsers,
  type Erasure,
  type Findings,
  PersonalDataRegistry,
  type PersonalDataStore,
} from './personal-data.js';
export { PRIVACY_STORES, PrivacyModule } from './privacy.module.js';
export { UserItemEraser } from './user-item-eraser.js';
