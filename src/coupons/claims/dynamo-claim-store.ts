import { GetItemCommand, PutItemCommand, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { marshall } from '@aws-sdk/util-dynamodb';
import { Injectable } from '@nestjs/common';
import { Dynamo, unlessConditionFails } from '#aws';
import { UNAVAILABLE } from '#core';
import { ErasureGate } from '../../privacy/index.js';
import { type Claim, ClaimStore, type RedemptionRecord } from '../stock/claim-store.js';
import { CLAIM_TABLE, ClaimDecoder, claimKey, isUnchanged, toClaimItem } from './claim-table.js';
import { type RedemptionStore, revisionOf } from './redemptions.js';

@Injectable()
export class DynamoClaimStore extends ClaimStore implements RedemptionStore {
  constructor(
    private readonly dynamo: Dynamo,
    private readonly decoder: ClaimDecoder,
    private readonly gate: ErasureGate,
  ) {
    super();
  }

  async readClaim(campaignId: string, userId: string): Promise<Claim | undefined> {
    const TableName = this.dynamo.table(CLAIM_TABLE.name);
    const { Item: item } = await this.dynamo.client.send(
      new GetItemCommand({ TableName, Key: claimKey(campaignId, userId), ConsistentRead: true }),
    );
    return item && this.decoder.decode(item);
  }

  async createClaim(claim: Claim): Promise<Claim> {
    using _watch = this.gate.watch([claim.userId], claim.claimedAt);
    const TableName = this.dynamo.table(CLAIM_TABLE.name);
    const put = new PutItemCommand({
      TableName,
      Item: toClaimItem(claim),
      ConditionExpression: 'attribute_not_exists(userId)',
    });
    if ((await unlessConditionFails(this.dynamo.client.send(put))) !== undefined) return claim;
    const standing = await this.readClaim(claim.campaignId, claim.userId);
    if (standing === undefined) throw UNAVAILABLE.because('The user is being erased. Repeat the request.');
    return standing;
  }

  async setRedemptions(claim: Claim, redemptions: readonly RedemptionRecord[]): Promise<boolean> {
    const { ConditionExpression, ExpressionAttributeValues } = isUnchanged(claim);
    const values = {
      ':redemptions': redemptions,
      ':next': revisionOf({ redemptions }),
      ':shard': String(claim.shard),
    };
    const update = new UpdateItemCommand({
      TableName: this.dynamo.table(CLAIM_TABLE.name),
      Key: claimKey(claim.campaignId, claim.userId),
      ConditionExpression,
      UpdateExpression: 'SET redemptions = :redemptions, revision = :next, unsentShard = :shard',
      ExpressionAttributeValues: {
        ...ExpressionAttributeValues,
        ...marshall(values, { removeUndefinedValues: true }),
      },
    });
    return (await unlessConditionFails(this.dynamo.client.send(update))) !== undefined;
  }
}
