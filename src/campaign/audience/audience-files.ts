import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { StringDecoder } from 'node:string_decoder';
import type { ListFile, ListFiles } from './list-files.js';

// The content of a version's files is lines of `member<TAB>version<TAB>id`, sorted by id. Only an erasure changes it:
// it puts line breaks in place of a line's bytes, so that every size and offset holds for whoever is reading.
//  - Every version has a file of changes: the users whom it adds or removes, each with the version of the row that
//    it supersedes, or 0.
//  - Some also have a merged file: the users who have changed since an earlier version, or since the beginning, each
//    with the version of their newest row.

export const AUDIENCE_FOLDER = 'audiences';

/** A few thousand changes: about a second of one worker's time. */
export const CHUNK_BYTES = 64 * 1024;
/** Above the longest line: two numbers, and 128 characters of four bytes. */
const LINE_BYTES = 1024;

export interface AudienceLine {
  readonly member: boolean;
  readonly version: number;
  readonly userId: string;
}

/** What a version's files are named after. */
export interface VersionFiles {
  readonly importId: string;
  readonly filePrefix?: string | undefined;
}

/** Each attempt has names of its own, so that a stalled one cannot overwrite a file that an erasure has cleared since. */
export function newFilePrefix(): string {
  return `${randomBytes(4).toString('hex')}-`;
}

export function folderOf(importId: string): string {
  return `${AUDIENCE_FOLDER}/${importId}/`;
}

export function importIdOf(key: string): string {
  return key.split('/')[1] ?? '';
}

export function mergedKey({ importId, filePrefix = '' }: VersionFiles): string {
  return `${folderOf(importId)}${filePrefix}snapshot.tsv`;
}

export function changesKey({ importId, filePrefix = '' }: VersionFiles): string {
  return `${folderOf(importId)}${filePrefix}changes.tsv`;
}

export function formatLines(lines: readonly AudienceLine[]): string {
  return lines.map(({ member, version, userId }) => `${Number(member)}\t${version}\t${userId}\n`).join('');
}

export function chunkCount(fileBytes: number, chunkBytes: number = CHUNK_BYTES): number {
  return Math.ceil(fileBytes / chunkBytes);
}

/** A chunk is a fixed range of a file's bytes, and has the lines that start in it. So a file needs no index of its chunks. */
export async function readChunk(
  files: ListFiles,
  file: ListFile,
  number: number,
  chunkBytes: number = CHUNK_BYTES,
): Promise<AudienceLine[]> {
  const chunkStart = number * chunkBytes;
  // From one byte early, to see whether a line starts at the first.
  const start = Math.max(0, chunkStart - 1);
  const bytes = await buffer(files.read(file, { start, end: chunkStart + chunkBytes + LINE_BYTES }));
  const firstLine = number === 0 ? 0 : bytes.indexOf('\n') + 1;
  const lastBreak = bytes.indexOf('\n', chunkStart + chunkBytes - 1 - start);
  const lines = bytes.toString('utf8', firstLine, lastBreak < 0 ? bytes.length : lastBreak).split('\n');
  return lines.filter((line) => line !== '').map(parseLine);
}

/** A whole file's lines, in batches. */
export async function* splitLines(content: AsyncIterable<Buffer>): AsyncGenerator<string[]> {
  const decoder = new StringDecoder();
  let unfinishedLine = '';
  for await (const bytes of content) {
    const lines = (unfinishedLine + decoder.write(bytes)).split('\n');
    unfinishedLine = lines.pop() ?? '';
    yield lines;
  }
}

export function parseLine(line: string): AudienceLine {
  const idStart = line.indexOf('\t', 2) + 1;
  return { member: line[0] === '1', version: Number(line.slice(2, idStart)), userId: line.slice(idStart) };
}
