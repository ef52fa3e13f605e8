import {
  Athena,
  AthenaServiceException,
  MetadataException,
  type QueryExecutionStatus,
  paginateGetQueryResults,
} from '@aws-sdk/client-athena';
import { AROUND_EACH_ATTEMPT, awsClientConfig, replyDeadline } from '#aws';
import { UNAVAILABLE } from '#core';
import { backoffMs, isOutage, pause, waitAtMost } from '#runtime';
import type { AthenaAddress } from './engine-url.js';
import { type Row, type SqlClient, type Statement, StatementRefusedError, literal } from './sql-client.js';

const CATALOG = 'AwsDataCatalog';
const RETRY_POLICY = { maxAttempts: 5, requestTimeoutMs: 30_000 };
const CANCEL_TIMEOUT_MS = 3000;
const MAX_ROWS_PER_PAGE = 1000;
/** In Athena's error catalog: out of resources, and timed out. Each further try would be billed, and end the same way. */
const TOO_LARGE_ERROR_TYPES = new Set([0, 1, 2, 3, 4, 5, 6, 7, 8, 206, 210]);

export class AthenaClient implements SqlClient {
  private readonly client = new Athena(awsClientConfig(RETRY_POLICY));

  constructor(private readonly address: AthenaAddress) {
    this.client.middlewareStack.add(replyDeadline(RETRY_POLICY), AROUND_EACH_ATTEMPT);
  }

  async run(statement: Statement, signal: AbortSignal): Promise<Row[]> {
    try {
      signal.throwIfAborted();
      const id = await this.start(statement);
      const status = await this.waitForEnd(id, signal);
      if (status.State !== 'SUCCEEDED') throw toQueryError(status);
      return await this.readRows(id, signal);
    } catch (error) {
      throw toApiError(error);
    }
  }

  async hasTable(name: string, signal: AbortSignal): Promise<boolean> {
    const { workgroup, database } = this.address;
    try {
      await this.client.getTableMetadata(
        { WorkGroup: workgroup, CatalogName: CATALOG, DatabaseName: database, TableName: name },
        { abortSignal: signal },
      );
      return true;
    } catch (error) {
      if (error instanceof MetadataException) return false;
      throw toApiError(error);
    }
  }

  /** It is never aborted, since a query can only be stopped by the id in the reply. The SDK's retries share a token. */
  private async start({ sql, parameters = [] }: Statement): Promise<string> {
    const { workgroup, outputLocation } = this.address;
    const { QueryExecutionId = '' } = await this.client.startQueryExecution({
      QueryString: sql,
      // Athena refuses an empty list.
      ExecutionParameters: parameters.length === 0 ? undefined : parameters.map(literal),
      WorkGroup: workgroup,
      QueryExecutionContext: { Catalog: CATALOG },
      ResultConfiguration: outputLocation === undefined ? undefined : { OutputLocation: outputLocation },
    });
    return QueryExecutionId;
  }

  private async waitForEnd(QueryExecutionId: string, signal: AbortSignal): Promise<QueryExecutionStatus> {
    try {
      for (let poll = 0; ; poll++) {
        await pause(backoffMs(poll, 100, 2000), signal);
        const { QueryExecution } = await this.client.getQueryExecution(
          { QueryExecutionId },
          { abortSignal: signal },
        );
        const status = QueryExecution?.Status ?? {};
        if (status.State !== 'QUEUED' && status.State !== 'RUNNING') return status;
      }
    } catch (error) {
      await waitAtMost(this.client.stopQueryExecution({ QueryExecutionId }), CANCEL_TIMEOUT_MS);
      throw error;
    }
  }

  private async readRows(QueryExecutionId: string, signal: AbortSignal): Promise<Row[]> {
    const pages = paginateGetQueryResults(
      { client: this.client, pageSize: MAX_ROWS_PER_PAGE },
      { QueryExecutionId },
      { abortSignal: signal },
    );
    const lines: (string | null)[][] = [];
    for await (const { ResultSet } of pages) {
      for (const { Data = [] } of ResultSet?.Rows ?? [])
        lines.push(Data.map(({ VarCharValue }) => VarCharValue ?? null));
    }
    // The first row of a SELECT has the names of its columns.
    const [names = [], ...rows] = lines;
    return rows.map((values) =>
      Object.fromEntries(names.map((name, index) => [String(name), values[index] ?? null])),
    );
  }
}

function toQueryError({ State, StateChangeReason, AthenaError = {} }: QueryExecutionStatus): Error {
  const { Retryable, ErrorType = -1, ErrorMessage = StateChangeReason ?? 'It gave no reason.' } = AthenaError;
  if (Retryable && !TOO_LARGE_ERROR_TYPES.has(ErrorType))
    return UNAVAILABLE.because(`Athena is unavailable. ${ErrorMessage}`);
  return new StatementRefusedError(
    `Athena ${State === 'CANCELLED' ? 'cancelled' : 'refused'} the query. ${ErrorMessage}`,
  );
}

function toApiError(error: unknown): unknown {
  if (!(error instanceof AthenaServiceException) || isOutage(error)) return error;
  const cause = `${error.name}: ${error.message}`;
  return error.name === 'TooManyRequestsException'
    ? UNAVAILABLE.because(`Athena is busy. ${cause}`)
    : new StatementRefusedError(`Athena refused the query. ${cause}`);
}
