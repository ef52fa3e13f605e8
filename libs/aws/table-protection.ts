import {
  DescribeContinuousBackupsCommand,
  DescribeTableCommand,
  type DynamoDBClient,
  UpdateContinuousBackupsCommand,
  UpdateTableCommand,
} from '@aws-sdk/client-dynamodb';
import { backoffMs, isThrottling, pause } from '#runtime';

/** How dynalite and DynamoDB Local answer: neither has backups. */
const NO_SUCH_OPERATION = /^(Unknown|Unsupported)OperationException$/;
/** A new table's backups take some seconds to become available, and a racing caller may be changing the table. */
const NOT_YET = /^(ContinuousBackupsUnavailable|ResourceInUse|LimitExceeded)Exception$/;
/** About two minutes. */
const MAX_ATTEMPTS = 60;

/** Turns on what is off: point-in-time recovery, and deletion protection unless the table is to be dropped one day. */
export async function protectTable(
  client: DynamoDBClient,
  TableName: string,
  { isTemporary = false }: { readonly isTemporary?: boolean },
): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      await enableRecovery(client, TableName);
      if (!isTemporary) await enableDeletionProtection(client, TableName);
      return;
    } catch (error) {
      const { name } = error as Error;
      if (NO_SUCH_OPERATION.test(name)) return;
      if (attempt === MAX_ATTEMPTS || !(NOT_YET.test(name) || isThrottling(error))) throw error;
      await pause(backoffMs(attempt, 100, 4000));
    }
  }
}

async function enableRecovery(client: DynamoDBClient, TableName: string): Promise<void> {
  const { ContinuousBackupsDescription: backups } = await client.send(
    new DescribeContinuousBackupsCommand({ TableName }),
  );
  // Turning it on again would reset a recovery period that the operator has chosen.
  if (backups?.PointInTimeRecoveryDescription?.PointInTimeRecoveryStatus === 'ENABLED') return;
  await client.send(
    new UpdateContinuousBackupsCommand({
      TableName,
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
    }),
  );
}

async function enableDeletionProtection(client: DynamoDBClient, TableName: string): Promise<void> {
  const { Table } = await client.send(new DescribeTableCommand({ TableName }));
  if (Table?.DeletionProtectionEnabled !== true)
    await client.send(new UpdateTableCommand({ TableName, DeletionProtectionEnabled: true }));
}
