import { buffer } from 'node:stream/consumers';
import type { FileStore } from '#storage';

// Both files of a version are lines of `member<TAB>version<TAB>id`, sorted by id.
//  - members: everyone who has ever been in the audience, with the version of their newest row.
//  - changes: those whom this version adds or removes, with the version of the row it supersedes, or 0.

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

export function membersKey(importId: string): string {
  return `${AUDIENCE_FOLDER}/${importId}/members.tsv`;
}

export function changesKey(importId: string): string {
  return `${AUDIENCE_FOLDER}/${importId}/changes.tsv`;
}

export function parseLine(line: string): AudienceLine {
  const [member, version, userId = ''] = line.split('\t');
  return { member: member === '1', version: Number(version), userId };
}

export function chunkCount(changesBytes: number): number {
  return Math.ceil(changesBytes / CHUNK_BYTES);
}

/** The lines that start within the chunk's bytes. One file thus serves all chunks, without an index. */
export async function readChunk(files: FileStore, importId: string, number: number): Promise<AudienceLine[]> {
  const chunkStart = number * CHUNK_BYTES;
  // From one byte early, to see whether a line starts at the first.
  const start = Math.max(0, chunkStart - 1);
  const bytes = await buffer(
    await files.read(changesKey(importId), { start, end: chunkStart + CHUNK_BYTES + LINE_BYTES }),
  );
  const firstLine = number === 0 ? 0 : bytes.indexOf('\n') + 1;
  const lastBreak = bytes.indexOf('\n', chunkStart + CHUNK_BYTES - 1 - start);
  const lines = bytes.toString('utf8', firstLine, lastBreak < 0 ? bytes.length : lastBreak).split('\n');
  return lines.filter((line) => line !== '').map(parseLine);
}
