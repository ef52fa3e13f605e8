import { Module } from '@nestjs/common';
import { DataFolder, RuntimeModule, Settings, StoreAddresses } from '#runtime';
import { DiskMonitor } from './disk-monitor.js';
import { DiskReserve } from './disk-reserve.js';
import { FileCache } from './file-cache.js';
import { FileStore } from './file-store.js';
import { openFileStore } from './open-file-store.js';
import { OrphanSweeper } from './orphan-sweeper.js';
import { ScratchSpace } from './scratch-space.js';

const providers = [
  {
    provide: DiskReserve,
    inject: [DataFolder, Settings],
    useFactory: ({ root }: DataFolder, { diskReserveBytes }: Settings) =>
      new DiskReserve(root, diskReserveBytes),
  },
  {
    provide: FileStore,
    inject: [StoreAddresses, DiskReserve],
    useFactory: ({ storageUrl }: StoreAddresses, reserve: DiskReserve) => openFileStore(storageUrl, reserve),
  },
  FileCache,
  OrphanSweeper,
  ScratchSpace,
];

@Module({ imports: [RuntimeModule], providers: [...providers, DiskMonitor], exports: providers })
export class StorageModule {}
