import { Module, type OnApplicationBootstrap } from '@nestjs/common';
import { Settings } from '#runtime';
import { FileStore, OrphanSweeper, StorageModule } from '#storage';
import { RemoteEngine } from '../panel-engine.js';
import { QUERY_MANIFEST_FOLDER } from './athena-table.js';
import { openRemoteEngine } from './open-remote-engine.js';

/** Provides `RemoteEngine`, which is undefined without ENDCAP_QUERY_ENGINE_URL. */
@Module({
  imports: [StorageModule],
  providers: [
    {
      provide: RemoteEngine,
      inject: [Settings, FileStore],
      useFactory: ({ queryEngineUrl }: Settings, store: FileStore) =>
        queryEngineUrl === undefined ? undefined : openRemoteEngine(queryEngineUrl, store),
    },
  ],
  exports: [RemoteEngine],
})
export class RemoteEngineModule implements OnApplicationBootstrap {
  constructor(private readonly orphans: OrphanSweeper) {}

  onApplicationBootstrap(): void {
    this.orphans.sweep(QUERY_MANIFEST_FOLDER, () => Promise.resolve([]));
  }
}
