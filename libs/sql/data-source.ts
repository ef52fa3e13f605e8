import { DataSource, type DataSourceOptions, type MigrationInterface } from 'typeorm';
import { tlsOptions } from './tls-options.js';

export interface SqlSchema {
  readonly entities: readonly (new () => object)[];
  readonly migrations: readonly (new () => MigrationInterface)[];
}

export function createDataSource(databaseUrl: string, schema: SqlSchema): DataSource {
  return new DataSource({
    ...driverOptions(databaseUrl),
    entities: [...schema.entities],
    migrations: [...schema.migrations],
  });
}

function driverOptions(databaseUrl: string): DataSourceOptions {
  if (databaseUrl.startsWith('sqlite:')) {
    return {
      type: 'better-sqlite3',
      database: decodeURIComponent(new URL(databaseUrl).pathname),
      timeout: 5000,
      enableWAL: true,
      prepareDatabase: (database: { pragma(source: string): unknown }) =>
        void database.pragma('synchronous = FULL'),
    };
  }
  const url = new URL(databaseUrl);
  const ssl = tlsOptions(url.searchParams);
  for (const option of ['ssl', 'sslCa']) url.searchParams.delete(option);
  return {
    type: 'mysql',
    charset: 'utf8mb4_bin',
    timezone: 'Z',
    poolSize: 10,
    connectTimeout: 5000,
    // TypeORM's own reading of a URL drops its options. mysql2 reads them all.
    database: decodeURIComponent(url.pathname.slice(1)),
    extra: { uri: url.href, ssl, enableKeepAlive: true, queueLimit: 500 },
  };
}
