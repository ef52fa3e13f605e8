import { StringDecoder } from 'node:string_decoder';
import { parseLine } from './audience-files.js';
import type { ListFile, ListFiles } from './list-files.js';

/** Replaces the file with one of the same size, in which line breaks stand where these users' lines were. */
export async function blankLines(
  files: ListFiles,
  file: ListFile,
  userIds: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<void> {
  const blanked = (line: string): string =>
    userIds.has(parseLine(line).userId) ? '\n'.repeat(Buffer.byteLength(line)) : line;
  async function* content(): AsyncGenerator<Buffer> {
    const decoder = new StringDecoder();
    let unfinishedLine = '';
    for await (const bytes of files.read(file)) {
      const lines = (unfinishedLine + decoder.write(bytes)).split('\n');
      unfinishedLine = lines.pop() ?? '';
      yield Buffer.from(lines.map((line) => `${blanked(line)}\n`).join(''));
    }
  }
  await files.write(file.key, content(), signal);
}
