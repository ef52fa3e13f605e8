import { UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { Injectable } from '@nestjs/common';
import { BulkWriter, Dynamo, type Item, missingAttributes, unlessConditionFails } from '#aws';
import { CLAIM_TABLE, ClaimDecoder, claimKey } from '../../coupons/index.js';
import { PendingUpgrades } from './pending-upgrades.js';
import { TableScanner } from './table-scanner.js';
import type { Upgrade, UpgradeJob } from './upgrade.js';

/** Rewrites the claims of releases 0.1.0 and 0.2.0. Until it has ended, each is converted as it is read. */
@Injectable()
export class ClaimItemsUpgrade implements Upgrade {
  readonly name = 'claim-items';

  constructor(
    private readonly scanner: TableScanner,
    private readonly writer: BulkWriter,
    private readonly dynamo: Dynamo,
    decoder: ClaimDecoder,
    pending: PendingUpgrades,
  ) {
    // For as long as this instance runs, since an index may show an old claim for a moment after the job's last write.
    if (pending.has(this.name)) decoder.upgrade = (item) => (isOld(item) ? upgradeClaim(item) : item);
  }

  async run(job: UpgradeJob): Promise<boolean> {
    for await (const { items } of this.scanner.pages([CLAIM_TABLE], job))
      await this.writer.writeEach(items.filter(isOld), job.signal, (item) => this.rewrite(item));
    return true;
  }

  /** A claim that was erased since it was read stays erased, and one that was redeemed keeps its redemptions. */
  private rewrite(old: Item): Promise<unknown> {
    const { campaignId, userId, eventId, redemptions = { L: [] } } = upgradeClaim(old);
    const update = new UpdateItemCommand({
      TableName: this.dynamo.table(CLAIM_TABLE.name),
      Key: claimKey(campaignId?.S ?? '', userId?.S ?? ''),
      ConditionExpression: 'attribute_exists(serial) AND attribute_not_exists(eventId)',
      UpdateExpression:
        'SET eventId = :eventId, redemptions = if_not_exists(redemptions, :redemptions) REMOVE redemptionId, redeemedAt',
      ExpressionAttributeValues: { ':eventId': eventId, ':redemptions': redemptions },
    });
    return unlessConditionFails(this.dynamo.client.send(update));
  }
}

/** The table's mark, which is no claim, has no `serial`. */
function isOld({ serial, eventId }: Item): boolean {
  return serial !== undefined && eventId === undefined;
}

/** Those releases named a claim's event by its campaign and user. In 0.1.0 a claim had one redemption at most. */
function upgradeClaim(item: Item): Item & { eventId: { S: string } } {
  const { campaignId, userId, redemptionId: id, redeemedAt: at } = item;
  const upgraded = { ...item, eventId: { S: `${campaignId?.S}/${userId?.S}` } };
  if (id === undefined && at === undefined) return upgraded;
  if (id === undefined || at === undefined) return missingAttributes('redemptionId or redeemedAt');
  // A claim that has changed since has `redemptions` of its own, which stand.
  return { redemptions: { L: [{ M: { id, at } }] }, ...upgraded };
}
