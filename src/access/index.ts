export { ACCESS_STORES, AccessModule } from './access.module.js';
export { Actor, type Caller, CurrentCaller, hasAnyScope } from './caller.js';
export { newKeySchema } from './key-schemas.js';
export { KeyStore } from './key-store.js';
export { Operation, READERS, SCOPES, type Scope } from './scopes.js';
