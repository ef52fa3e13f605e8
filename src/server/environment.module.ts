import { type DynamicModule, Module } from '@nestjs/common';
import { Clock } from '#core';
import { DataFolder, Leases, Log, Settings, StoreAddresses, SystemClock } from '#runtime';
import { Sql, SqlLeases } from '#sql';

/** What is opened before Nest starts, and closed after it stops. */
export interface Environment {
  readonly settings: Settings;
  readonly addresses: StoreAddresses;
  readonly dataFolder: DataFolder;
  readonly sql: Sql;
  readonly log: Log;
}

/** The one global module. Whatever has state or connections of its own is in a module that its users import. */
@Module({})
export class EnvironmentModule {
  static register(environment: () => Environment): DynamicModule {
    const providers = [
      { provide: Settings, useFactory: () => environment().settings },
      { provide: StoreAddresses, useFactory: () => environment().addresses },
      { provide: DataFolder, useFactory: () => environment().dataFolder },
      { provide: Sql, useFactory: () => environment().sql },
      { provide: Log, useFactory: () => environment().log },
      {
        provide: Leases,
        inject: [Sql, Clock, Settings],
        useFactory: (sql: Sql, clock: Clock, { briefLeaseMs }: Settings) =>
          new SqlLeases(sql, clock, briefLeaseMs),
      },
      { provide: Clock, useClass: SystemClock },
    ];
    return {
      module: EnvironmentModule,
      global: true,
      providers,
      exports: providers,
    };
  }
}
