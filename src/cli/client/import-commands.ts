import { open } from 'node:fs/promises';
import { extname } from 'node:path';
import { Readable } from 'node:stream';
import { type Settings, StartupError } from '#runtime';
import type { ImportAnswer } from '../../imports/index.js';
import { type Connection, type ConnectionOptions, withConnection } from './connection.js';
import { followImport } from './follow-import.js';
import { ProgressBar } from './progress.js';

interface UploadOptions extends ConnectionOptions {
  readonly charset?: string;
}

export interface AudienceOptions extends UploadOptions {
  readonly mode: string;
  readonly dryRun?: boolean;
  readonly allowShrink?: boolean;
  readonly column?: string;
  readonly header: boolean;
}

export interface EventOptions extends UploadOptions {
  readonly timeZone?: string;
  readonly dateOrder?: string;
  readonly decimal?: string;
}

/** The share of the bar that the upload stands for. */
const UPLOAD_SHARE = 0.1;
const JSON_LINES = 'application/x-ndjson';

export function importAudience(
  settings: Settings,
  campaign: string,
  file: string,
  options: AudienceOptions,
): Promise<void> {
  const { mode, dryRun, allowShrink, column, header } = options;
  const path = withQuery(`/v1/campaigns/${encodeURIComponent(campaign)}/audience/imports`, {
    mode,
    dryRun,
    allowShrink,
    column,
    header,
  });
  // The service knows a table by its header, so a .txt file that has none must be sent as one.
  const types = { '.json': 'application/json', ...(header && { '.txt': 'text/plain' }) };
  return withConnection(settings, options, ['manage'], async (connection) => {
    const { rows, added, removed, users } = await upload(connection, path, file, types, options);
    const counts = `${count(rows)} rows read, ${count(added)} added, ${count(removed)} removed`;
    process.stdout.write(
      dryRun
        ? `Dry run: ${counts}. The audience would have ${count(users)} users.\n`
        : `Done: ${counts}. The audience has ${count(users)} users.\n`,
    );
  });
}

export function importEvents(settings: Settings, file: string, options: EventOptions): Promise<void> {
  const { timeZone, dateOrder, decimal } = options;
  const path = withQuery('/v1/events/imports', { timeZone, dateOrder, decimal });
  return withConnection(settings, options, ['manage'], async (connection) => {
    const { rows, added } = await upload(
      connection,
      path,
      file,
      { '.jsonl': JSON_LINES, '.ndjson': JSON_LINES, '.json': JSON_LINES },
      options,
    );
    process.stdout.write(`Done: ${count(rows)} rows read, ${count(added)} new events.\n`);
  });
}

async function upload(
  connection: Connection,
  path: string,
  file: string,
  types: Readonly<Record<string, string>>,
  { charset }: UploadOptions,
): Promise<ImportAnswer> {
  await using handle = await open(file);
  const details = await handle.stat();
  if (details.isDirectory()) throw new StartupError(`${file} is a folder.`);
  const name = file.toLowerCase();
  const type = types[extname(name.replace(/\.gz$/, ''))] ?? 'text/csv';
  const headers = {
    'content-type': charset === undefined ? type : `${type}; charset=${charset}`,
    ...(name.endsWith('.gz') && { 'content-encoding': 'gzip' }),
  };
  using bar = new ProgressBar('uploading');
  async function* content(): AsyncGenerator<Buffer> {
    let sent = 0;
    for await (const block of handle.createReadStream({ autoClose: false }) as AsyncIterable<Buffer>) {
      bar.show('uploading', UPLOAD_SHARE * Math.min(1, (sent += block.length) / details.size));
      yield block;
    }
  }
  const started = await connection.send<ImportAnswer>('POST', path, {
    headers,
    content: Readable.from(content()),
  });
  return await followImport(connection, started, ({ status, progress }) =>
    bar.show(status, UPLOAD_SHARE + (1 - UPLOAD_SHARE) * progress),
  );
}

function withQuery(path: string, query: Readonly<Record<string, string | boolean | undefined>>): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, String(value)] as [string, string]],
  );
  return `${path}?${new URLSearchParams(given).toString()}`;
}

function count(value: number): string {
  return value.toLocaleString('en-US');
}
