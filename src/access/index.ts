export { ACCESS_STORES, AccessModule } from './access.module.js';
export type { OwnRows } from './advertiser-isolation.js';
export { Actor, type Caller, CurrentCaller, hasAnyScope } from './caller.js';
export { newKeySchema } from './keys/key-schemas.js';
export { KeyStore } from './keys/key-store.js';
export { Operation, READERS, SCOPES, type Scope } from './scopes.js';
