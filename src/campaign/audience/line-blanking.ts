import { Readable } from 'node:stream';
import type { FileStore } from '#storage';
import { parseLine } from './audience-files.js';

// These read a file from start to end, and so need neither its size nor its order.

export async function holdsAnyOf(
  files: FileStore,
  key: string,
  userIds: ReadonlySet<string>,
): Promise<boolean> {
  for await (const lines of readLines(files, key)) if (lines.some((line) => isOf(line, userIds))) return true;
  return false;
}

/** Replaces the file with one of the same size, in which line breaks stand where these users' lines were. */
export async function blankLines(
  files: FileStore,
  key: string,
  userIds: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<void> {
  async function* content(): AsyncGenerator<Buffer> {
    for await (const lines of readLines(files, key)) {
      signal.throwIfAborted();
      yield Buffer.from(
        lines.map((line) => (isOf(line, userIds) ? '\n'.repeat(Buffer.byteLength(line)) : line)).join('\n'),
      );
    }
  }
  await files.write(key, Readable.from(content(), { objectMode: false }));
}

function isOf(line: string, userIds: ReadonlySet<string>): boolean {
  return userIds.has(parseLine(line).userId);
}

/** Each batch, joined by line breaks, is exactly the next part of the file. */
async function* readLines(files: FileStore, key: string): AsyncGenerator<string[]> {
  let rest = '';
  for await (const text of (await files.read(key)).setEncoding('utf8') as AsyncIterable<string>) {
    const lines = (rest + text).split('\n');
    rest = lines.pop() ?? '';
    yield [...lines, ''];
  }
  yield [rest];
}
