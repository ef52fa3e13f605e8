import { Injectable, type OnModuleInit } from '@nestjs/common';
import { IsNull } from 'typeorm';
import { Settings, TaskRunner, coalesce, refreshOnMiss } from '#runtime';
import { Sql, currentValue } from '#sql';
import type { Caller } from './caller.js';
import { KeyRow } from './key-row.js';
import { KEYS_REVISION, hashKey } from './key-store.js';

const REFRESH_MS = 1000;

/** The keys in force, in memory. With SQL down, the last known keys serve. */
@Injectable()
export class KeyCache implements OnModuleInit {
  private callers = new Map<string, Caller>();
  private revision = -1;

  constructor(
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly tasks: TaskRunner,
  ) {}

  readonly refresh = coalesce(async () => {
    const revision = await this.sql.run((db) => currentValue(db, KEYS_REVISION));
    if (revision === this.revision) return;
    const rows = await this.sql.run((db) => db.findBy(KeyRow, { revokedAt: IsNull() }));
    this.callers = new Map(rows.map(({ hash, user, scopes }) => [hash, { user, scopes }]));
    const { adminKey } = this.settings;
    if (adminKey !== undefined) this.callers.set(hashKey(adminKey), { user: 'admin', scopes: ['admin'] });
    this.revision = revision;
  });

  readonly refreshOnMiss = refreshOnMiss(this.refresh);

  async onModuleInit(): Promise<void> {
    await this.refresh();
    this.tasks.every({ name: 'refresh-keys', intervalMs: REFRESH_MS }, this.refresh);
  }

  callerOf(keyHash: string): Caller | undefined {
    return this.callers.get(keyHash);
  }
}
