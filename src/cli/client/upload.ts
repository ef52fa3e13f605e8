import { open } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Client, Schemas } from '#client';
import { StartupError } from '#runtime';
import { followImport } from './follow-import.js';
import { ProgressBar } from './progress.js';

export interface FileBody {
  readonly headers: Record<string, string>;
  readonly body: ReadableStream<Uint8Array>;
}

export interface UploadRequest {
  readonly start: (body: FileBody) => Promise<{ data: Schemas['Import'] }>;
  readonly file: string;
  /** The media type of each extension, besides workbooks. Any other file is CSV. */
  readonly types: Readonly<Record<string, string>>;
  readonly charset: string | undefined;
}

/** The share of the bar that the upload stands for. */
const UPLOAD_SHARE = 0.1;
/** Not taken from the service's code, which would slow the command's start. */
const WORKBOOK_TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet';

/** Sends a file, and follows its import to the end. */
export async function upload(
  client: Client,
  { start, file, types, charset }: UploadRequest,
): Promise<Schemas['Import']> {
  await using handle = await open(file);
  const details = await handle.stat();
  if (details.isDirectory()) throw new StartupError(`${file} is a folder.`);
  const name = file.toLowerCase();
  const extension = extname(name.replace(/\.gz$/, ''));
  const type = extension === '.xlsx' ? WORKBOOK_TYPE : (types[extension] ?? 'text/csv');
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
  const { data: started } = await start({ headers, body: ReadableStream.from(content()) });
  return await followImport(client, started, ({ status, progress }) =>
    bar.show(status, UPLOAD_SHARE + (1 - UPLOAD_SHARE) * progress),
  );
}
