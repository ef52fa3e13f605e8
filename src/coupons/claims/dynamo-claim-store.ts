import { GetItemCommand, PutItemCommand, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { Injectable } from '@nestjs/common';
import { Dynamo, numberValue, unlessConditionFails } from '#aws';
import { type Claim, ClaimStore } from '../stock/claim-store.js';
import { CLAIM_TABLE, claimKey, fromClaimItem, toClaimItem } from './claim-table.js';

@Injectable()
export class DynamoClaimStore extends ClaimStore {
  constructor(private readonly dynamo: Dynamo) {
    super();
  }

  async readClaim(campaignId: string, userId: string): Promise<Claim | undefined> {
    const TableName = this.dynamo.table(CLAIM_TABLE.name);
    const { Item: item } = await this.dynamo.client.send(
      new GetItemCommand({ TableName, Key: claimKey(campaignId, userId), ConsistentRead: true }),
    );
    return item && fromClaimItem(item);
  }

  async createClaim(claim: Claim): Promise<Claim> {
    const TableName = this.dynamo.table(CLAIM_TABLE.name);
    const put = new PutItemCommand({
      TableName,
      Item: toClaimItem(claim),
      ConditionExpression: 'attribute_not_exists(userId)',
    });
    if ((await unlessConditionFails(this.dynamo.client.send(put))) !== undefined) return claim;
    const standing = await this.readClaim(claim.campaignId, claim.userId);
    if (standing === undefined) throw new Error('A claim row has been deleted, which Endcap never does.');
    return standing;
  }

  /** Undefined if there is no such claim, or it has been redeemed. */
  async redeem(
    campaignId: string,
    userId: string,
    redemptionId: string,
    nowMs: number,
  ): Promise<Claim | undefined> {
    const redeem = new UpdateItemCommand({
      TableName: this.dynamo.table(CLAIM_TABLE.name),
      Key: claimKey(campaignId, userId),
      ConditionExpression: 'attribute_exists(userId) AND attribute_not_exists(redemptionId)',
      UpdateExpression: 'SET redemptionId = :id, redeemedAt = :now',
      ExpressionAttributeValues: { ':id': { S: redemptionId }, ':now': numberValue(nowMs) },
      ReturnValues: 'ALL_NEW',
    });
    const item = (await unlessConditionFails(this.dynamo.client.send(redeem)))?.Attributes;
    return item && fromClaimItem(item);
  }
}
