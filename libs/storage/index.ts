export { FileCache, type PinnedFiles } from './file-cache.js';
export { FileStore, isMissingFile } from './file-store.js';
export type { ModuleStores } from './module-stores.js';
export { openFileStore } from './open-file-store.js';
export { DEPLOYMENT_KEY, OrphanSweeper } from './orphan-sweeper.js';
export { type ScratchFolder, ScratchSpace } from './scratch-space.js';
export { StorageModule } from './storage.module.js';
