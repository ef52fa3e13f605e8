// The child process that DuckDB runs in.
import type { DuckDBConnection, DuckDBType, DuckDBValue } from '@duckdb/node-api';
import { lowerProcessPriority } from '../runtime/priority.js';
import type { EngineOptions, Parameters, Reply, Request } from './protocol.js';

const options = JSON.parse(process.argv[2] ?? '') as EngineOptions;
// Before DuckDB starts its threads, which inherit it.
lowerProcessPriority(options.niceness);
// A signal to the process group is for the parent, which may still need this process while it drains.
for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => undefined);
// process.exit would wait for a running statement.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));

const { BIGINT, DuckDBInstance, LIST, VARCHAR, listValue } = await import('@duckdb/node-api');

const instance = await DuckDBInstance.create(':memory:', {
  memory_limit: `${options.memoryMb}MiB`,
  threads: String(options.threads),
  temp_directory: options.spillFolder,
  preserve_insertion_order: 'false',
  autoinstall_known_extensions: 'false',
  enable_external_file_cache: 'false',
  // Gives freed memory back to the system between statements.
  allocator_background_threads: 'true',
});

interface Session {
  readonly connection: Promise<DuckDBConnection>;
  statement: Promise<void>;
}
const sessions = new Map<number, Session>();

process.on('message', (request: Request) => {
  const session = sessions.get(request.session) ?? {
    connection: instance.connect(),
    statement: Promise.resolve(),
  };
  sessions.set(request.session, session);
  if ('close' in request) void close(request.session, session);
  else session.statement = execute(request.session, session, request.sql, request.parameters);
});
process.send?.('ready');

async function execute(id: number, session: Session, sql: string, parameters: Parameters): Promise<void> {
  const values: Record<string, DuckDBValue> = {};
  const types: Record<string, DuckDBType> = {};
  for (const [name, value] of Object.entries(parameters)) {
    // DuckDB refuses a value that the statement does not use, and callers share one set among statements.
    if (new RegExp(`\\$${name}\\b`).test(sql)) [values[name], types[name]] = typed(value);
  }
  let reply: Reply;
  try {
    const result = await (await session.connection).runAndReadAll(sql, values, types);
    reply = { session: id, rows: result.getRowObjectsJS() };
  } catch (error) {
    reply = { session: id, error: (error as Error).message };
  }
  process.send?.(reply);
}

function typed(value: Parameters[string]): [DuckDBValue, DuckDBType] {
  if (typeof value === 'string') return [value, VARCHAR];
  if (typeof value !== 'object') return [BigInt(value), BIGINT];
  return typeof value[0] === 'number'
    ? [listValue(value.map(BigInt)), LIST(BIGINT)]
    : [listValue(value), LIST(VARCHAR)];
}

async function close(id: number, session: Session): Promise<void> {
  sessions.delete(id);
  const connection = await session.connection;
  // Repeated, because an interrupt that arrives before the statement has started is forgotten.
  const interrupting = setInterval(() => connection.interrupt(), 20);
  await session.statement;
  clearInterval(interrupting);
  connection.closeSync();
}
