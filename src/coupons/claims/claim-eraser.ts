import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Dynamo, readPartition } from '#aws';
import { formatInstant } from '#core';
import { CampaignSnapshot } from '../../campaign/index.js';
import { EventPublisher } from '../../events/index.js';
import {
  type ErasedUsers,
  type Erasure,
  PersonalDataRegistry,
  type PersonalDataStore,
  UserItemEraser,
} from '../../privacy/index.js';
import { DynamoStockStore } from '../stock/dynamo-stock-store.js';
import { StockService } from '../stock/stock.service.js';
import { ClaimListService } from './claim-list.service.js';
import { CLAIM_TABLE, ClaimDecoder } from './claim-table.js';
import { eventsOf } from './redemptions.js';

/** Erases and exports users' claims. The stock keeps the units that they took. */
@Injectable()
export class ClaimEraser implements PersonalDataStore, OnModuleInit {
  readonly name = 'claims';

  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly stockStore: DynamoStockStore,
    private readonly stock: StockService,
    private readonly lists: ClaimListService,
    private readonly snapshot: CampaignSnapshot,
    private readonly publisher: EventPublisher,
    private readonly dynamo: Dynamo,
    private readonly decoder: ClaimDecoder,
    private readonly items: UserItemEraser,
  ) {}

  onModuleInit(): void {
    this.registry.register(this);
  }

  async erase(erasure: Erasure): Promise<boolean> {
    await this.eraseLateWrites(erasure, (findings) => erasure.report(findings));
    return true;
  }

  async eraseLateWrites(users: ErasedUsers, report?: Erasure['report']): Promise<void> {
    // A hold names its user, and would become a claim later. Counting the stock turns it into one now.
    for (const campaignId of await this.stockStore.campaignsHolding(new Set(users.userIds)))
      await this.stock.count(await this.snapshot.require(campaignId));
    await this.items.erase(users, {
      table: CLAIM_TABLE,
      knownAt: (item) => this.decoder.decode(item).claimedAt,
      beforeDeleting: async (items) => {
        const byUser = Map.groupBy(items, ({ userId }) => userId?.S ?? '');
        await report?.(new Map(Array.from(byUser, ([userId, { length }]) => [userId, { claims: length }])));
        // The item is the only record of events that are yet to be sent. Ingestion takes the user out of them.
        const unsent = items.filter(({ unsentShard }) => unsentShard !== undefined);
        await this.publisher.publish(unsent.map(this.decoder.decode).flatMap(eventsOf));
      },
    });
  }

  async *export(userId: string): AsyncGenerator<object> {
    for (const claim of (await readPartition(this.dynamo, CLAIM_TABLE, userId)).map(this.decoder.decode)) {
      const redemptions = claim.redemptions.map(({ id, at, givenBackAt }) => ({
        id,
        at: formatInstant(at),
        givenBackAt: givenBackAt === undefined ? undefined : formatInstant(givenBackAt),
      }));
      yield { ...(await this.lists.present(claim)), redemptions };
    }
  }
}
