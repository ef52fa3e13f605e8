import { Injectable, type OnModuleInit } from '@nestjs/common';
import { IsNull } from 'typeorm';
import { Settings, refreshOnMiss } from '#runtime';
import { ChangePoller, Sql, type Subscription } from '#sql';
import type { Caller } from './caller.js';
import { KeyRow } from './key-row.js';
import { KEYS_REVISION, hashKey } from './key-store.js';

/** The keys in force, in memory. With SQL down, the last known keys serve. */
@Injectable()
export class KeySnapshot implements OnModuleInit {
  private callers = new Map<string, Caller>();
  private subscription!: Subscription;

  constructor(
    private readonly changes: ChangePoller,
    private readonly sql: Sql,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    this.subscription = await this.changes.follow(KEYS_REVISION, () => this.readKeys());
  }

  /** Shows a committed change at once. It never fails, since the next poll does the same. */
  refresh(): Promise<void> {
    return this.subscription.refresh().catch(() => undefined);
  }

  readonly refreshOnMiss = refreshOnMiss(() => this.refresh());

  callerOf(keyHash: string): Caller | undefined {
    return this.callers.get(keyHash);
  }

  private async readKeys(): Promise<void> {
    const rows = await this.sql.run((db) => db.findBy(KeyRow, { revokedAt: IsNull() }));
    this.callers = new Map(rows.map(({ hash, user, scopes }) => [hash, { user, scopes }]));
    const { adminKey } = this.settings;
    if (adminKey !== undefined) this.callers.set(hashKey(adminKey), { user: 'admin', scopes: ['admin'] });
  }
}
