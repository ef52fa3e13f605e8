import { type DynamicModule, Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { Clock } from '#core';
import { BulkWriter } from './aws/bulk-writer.js';
import { Consumers } from './aws/consumers.js';
import { Dynamo } from './aws/dynamo.js';
import { Queues } from './aws/queues.js';
import { FileStore } from './files/file-store.js';
import { openFileStore } from './files/open-file-store.js';
import { Orphans } from './files/orphans.js';
import { Scratch } from './files/scratch.js';
import { HealthController } from './http/health.controller.js';
import { Traffic } from './http/traffic.js';
import { Background } from './runtime/background.js';
import { DataFolder } from './runtime/data-folder.js';
import { Log } from './runtime/log.js';
import { Metrics } from './runtime/metrics.js';
import { SystemClock } from './runtime/system-clock.js';
import { Settings, StoreAddresses } from './settings.js';
import { Sql } from './sql/sql.js';

/** What is opened before Nest starts, and closed after it stops. */
export interface Environment {
  readonly settings: Settings;
  readonly addresses: StoreAddresses;
  readonly dataFolder: DataFolder;
  readonly sql: Sql;
  readonly log: Log;
}

/** Global, so Nest shuts it down last: modules can still reach the stores in their own shutdown hooks. */
@Module({})
export class PlatformModule {
  static register(environment: () => Environment): DynamicModule {
    const providers = [
      { provide: Settings, useFactory: () => environment().settings },
      { provide: StoreAddresses, useFactory: () => environment().addresses },
      { provide: DataFolder, useFactory: () => environment().dataFolder },
      { provide: Sql, useFactory: () => environment().sql },
      { provide: Log, useFactory: () => environment().log },
      { provide: FileStore, useFactory: () => openFileStore(environment().addresses.storageUrl) },
      { provide: Clock, useClass: SystemClock },
      Background,
      BulkWriter,
      Consumers,
      Dynamo,
      Metrics,
      Orphans,
      Queues,
      Scratch,
      Traffic,
    ];
    return {
      module: PlatformModule,
      global: true,
      imports: [ScheduleModule.forRoot()],
      controllers: [HealthController],
      providers,
      exports: providers,
    };
  }
}
