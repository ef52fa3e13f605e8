import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { TRINO_FOLDER, runOnTrino } from './trino.ts';

export const WORKGROUP = 'Reports';

const METASTORE = join(TRINO_FOLDER, 'metastore');
const CREATE_DATABASE = /^CREATE DATABASE IF NOT EXISTS `(\w+)`$/;
const CREATE_TABLE =
  /^CREATE EXTERNAL TABLE IF NOT EXISTS `(?<database>\w+)`\.(?<table>\w+) \((?<columns>[^)]+)\)\s+PARTITIONED BY \((?<partitions>[^)]+)\)\s+ROW FORMAT SERDE '(?<serde>[^']+)'\s+STORED AS INPUTFORMAT '(?<inputFormat>[^']+)'\s+OUTPUTFORMAT '(?<outputFormat>[^']+)'\s+LOCATION '(?<location>[^']+)'\s+TBLPROPERTIES \((?<properties>[^)]+)\)$/;

function fail(Message, __type = 'InvalidRequestException') {
  throw Object.assign(new Error(Message), { reply: { __type, Message } });
}

/** Athena's API with its documented limits. Statements run on the tests' Trino. */
export class AthenaServer {
  url;
  /** By id: `{ input, status, result }`. */
  executions = new Map();
  #server = createServer(
    { keepAliveTimeout: 0 },
    (request, response) => void this.#handle(request, response),
  );

  static async start() {
    const athena = new AthenaServer();
    await once(athena.#server.listen(0, '127.0.0.1'), 'listening');
    athena.url = `http://127.0.0.1:${athena.#server.address().port}`;
    return athena;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  async #handle(request, response) {
    response.setHeader('content-type', 'application/x-amz-json-1.1');
    try {
      response.end(JSON.stringify(this[request.headers['x-amz-target'].split('.')[1]](await json(request))));
    } catch (error) {
      response
        .writeHead(400)
        .end(JSON.stringify(error.reply ?? { __type: 'BrokenStandIn', Message: error.stack }));
    }
  }

  GetTableMetadata({ DatabaseName, TableName }) {
    if (!existsSync(join(METASTORE, DatabaseName, TableName))) fail('Entity Not Found', 'MetadataException');
    return { TableMetadata: { Name: TableName } };
  }

  StartQueryExecution(input) {
    const { QueryString, ExecutionParameters, WorkGroup, ResultConfiguration, ClientRequestToken } = input;
    if (WorkGroup !== WORKGROUP) fail(`WorkGroup ${WorkGroup} is not found.`);
    if (!ResultConfiguration?.OutputLocation) fail('No output location provided.');
    if (Buffer.byteLength(QueryString) > 262_144)
      fail('queryString must have length less than or equal to 262144');
    if (ExecutionParameters?.length === 0 || ExecutionParameters?.some(({ length }) => length > 1024))
      fail('executionParameters must be a list that is not empty, of up to 1024 characters each');
    if (ExecutionParameters && QueryString.split('?').length !== ExecutionParameters.length + 1)
      fail('The question marks and the parameters differ in number.');
    const repeated = [...this.executions].find(
      ([, { input }]) => input.ClientRequestToken === ClientRequestToken,
    );
    if (repeated) return { QueryExecutionId: repeated[0] };
    const execution = { input, status: { State: 'QUEUED' }, stopper: new AbortController() };
    const QueryExecutionId = randomUUID();
    this.executions.set(QueryExecutionId, execution);
    void this.#execute(execution);
    return { QueryExecutionId };
  }

  GetQueryExecution({ QueryExecutionId }) {
    const { status } = this.executions.get(QueryExecutionId);
    const Status = { ...status };
    if (status.State === 'QUEUED') status.State = 'RUNNING';
    return { QueryExecution: { QueryExecutionId, Status } };
  }

  StopQueryExecution({ QueryExecutionId }) {
    const execution = this.executions.get(QueryExecutionId);
    execution.status = { State: 'CANCELLED' };
    execution.stopper.abort();
    return {};
  }

  /** A SELECT's first row is its header, every value is text, and a null is a cell with no value. */
  GetQueryResults({ QueryExecutionId, MaxResults = 1000, NextToken = '0' }) {
    if (MaxResults > 1000) fail('MaxResults is more than maximum allowed length 1000');
    const { status, result, input } = this.executions.get(QueryExecutionId);
    if (status.State !== 'SUCCEEDED') fail(`Query has not yet finished. Current state: ${status.State}`);
    const lines = input.QueryString.startsWith('CREATE')
      ? []
      : [result.columns.map(({ name }) => name), ...result.rows];
    const end = Number(NextToken) + MaxResults;
    const Rows = lines.slice(Number(NextToken), end).map((values) => ({
      Data: values.map((value) => (value === null ? {} : { VarCharValue: String(value) })),
    }));
    return { ResultSet: { Rows }, NextToken: end < lines.length ? String(end) : undefined };
  }

  async #execute(execution) {
    const { QueryString: sql, ExecutionParameters: parameters } = execution.input;
    const { signal } = execution.stopper;
    const table = CREATE_TABLE.exec(sql)?.groups;
    const statement = parameters
      ? `EXECUTE IMMEDIATE '${sql.replaceAll("'", "''")}' USING ${parameters.join(', ')}`
      : sql.replace(CREATE_DATABASE, 'CREATE SCHEMA IF NOT EXISTS $1');
    execution.result = table ? this.#createTable(table) : await runOnTrino(statement, signal);
    if (signal.aborted) return;
    const { error } = execution.result;
    const isUsers = error?.errorType === 'USER_ERROR';
    execution.status = error
      ? {
          State: 'FAILED',
          AthenaError: {
            ErrorCategory: isUsers ? 2 : 1,
            ErrorType: isUsers ? 1000 : 200,
            Retryable: false,
            ErrorMessage: `${error.errorName}: ${error.message}`,
          },
        }
      : { State: 'SUCCEEDED' };
  }

  /** Trino reads tables of manifests but has no DDL for them, so Hive's clauses are written into its metastore. */
  #createTable({ database, table, columns, partitions, location, properties, ...format }) {
    const toColumns = (list) =>
      list.split(', ').map((column) => {
        const [name, type] = column.toLowerCase().split(' ');
        return { name, type, properties: {} };
      });
    const parameters = [...properties.matchAll(/'([^']+)' = '([^']+)'/g)].map(([, key, value]) => [
      key,
      value,
    ]);
    const metadata = {
      writerVersion: JSON.parse(readFileSync(join(METASTORE, `.${database}.trinoSchema`), 'utf8'))
        .writerVersion,
      tableType: 'EXTERNAL_TABLE',
      dataColumns: toColumns(columns),
      partitionColumns: toColumns(partitions),
      parameters: Object.fromEntries(parameters),
      originalStorageFormat: format,
      serdeParameters: {},
      externalLocation: location,
      columnStatistics: {},
    };
    const folder = join(METASTORE, database, table);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, '.trinoSchema'), JSON.stringify(metadata));
    return { columns: [], rows: [] };
  }
}
