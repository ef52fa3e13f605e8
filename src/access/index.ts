export * from './access.module.js';
export { newKeySchema } from './key-schemas.js';
export { KeyStore } from './key-store.js';
