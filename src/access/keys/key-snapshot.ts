import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Clock } from '#core';
import { Settings, refreshOnMiss } from '#runtime';
import { ChangePoller, Sql, type Subscription } from '#sql';
import { type Caller, callerFrom } from '../caller.js';
import { KeyRow } from './key-row.js';
import { KEYS_REVISION, hashKey, inForceAt } from './key-store.js';

/** The keys and sessions in force, in memory. With SQL down, the last known keys serve. */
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
    private readonly clock: Clock,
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
    let caller = this.usedKeys.get(key);
    if (caller === undefined) {
      caller = this.callers.get(hashKey(key));
      if (caller === undefined) return undefined;
      this.usedKeys.set(key, caller);
    }
    return caller.expiresAt !== null && caller.expiresAt <= this.clock.now() ? undefined : caller;
  }

  private async readKeys(): Promise<void> {
    const rows = await this.sql.run((db) => db.findBy(KeyRow, inForceAt(this.clock.now())));
    this.usedKeys.clear();
    this.callers = new Map(rows.map((row) => [row.hash, callerFrom(row)]));
    const { adminKey } = this.settings;
    if (adminKey !== undefined)
      this.callers.set(
        hashKey(adminKey),
        callerFrom({ user: 'admin', scopes: ['admin'], advertiserId: null, expiresAt: null }),
      );
  }
}
