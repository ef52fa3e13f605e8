import { Module } from '@nestjs/common';
import { RuntimeModule, StoreAddresses } from '#runtime';
import { FileCache } from './file-cache.js';
import { FileStore } from './file-store.js';
import { openFileStore } from './open-file-store.js';
import { OrphanSweeper } from './orphan-sweeper.js';
import { ScratchSpace } from './scratch-space.js';

const providers = [
  {
    provide: FileStore,
    inject: [StoreAddresses],
    useFactory: ({ storageUrl }: StoreAddresses) => openFileStore(storageUrl),
  },
  FileCache,
  OrphanSweeper,
  ScratchSpace,
];

@Module({ imports: [RuntimeModule], providers, exports: providers })
export class StorageModule {}
