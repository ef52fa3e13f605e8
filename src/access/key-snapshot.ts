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
  /** The keys in force that have been used, so that each is hashed once and not at every request. */
  private readonly usedKeys = new Map<string, Caller>();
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

  callerOf(key: string): Caller | undefined {
    const used = this.usedKeys.get(key);
    if (used !== undefined) return used;
    const caller = this.callers.get(hashKey(key));
    if (caller !== undefined) this.usedKeys.set(key, caller);
    return caller;
  }

  private async readKeys(): Promise<void> {
    const rows = await this.sql.run((db) => db.findBy(KeyRow, { revokedAt: IsNull() }));
    this.usedKeys.clear();
    this.callers = new Map(rows.map(({ hash, user, scopes }) => [hash, { user, scopes }]));
    const { adminKey } = this.settings;
    if (adminKey !== undefined) this.callers.set(hashKey(adminKey), { user: 'admin', scopes: ['admin'] });
  }
}
