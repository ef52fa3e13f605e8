import { parseLine, splitLines } from './audience-files.js';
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
    for await (const lines of splitLines(files.read(file)))
      yield Buffer.from(lines.map((line) => `${blanked(line)}\n`).join(''));
  }
  await files.write(file.key, content(), signal);
}
