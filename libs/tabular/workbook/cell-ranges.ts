import { InvalidFileError } from '../file-errors.js';
import type { Archive } from './archive.js';

const MAX_MERGES = 2_000_000;
const RANGE = /^([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})$/;
const MERGE = /<(?:\w+:)?mergeCell\s[^<>]{0,200}?\bref=["']([^"'<>]{1,30})["']/g;
/** Longer than any text that `MERGE` matches. */
const MAX_TAG_LENGTH = 300;

/** Rows count from 1 and columns from 0, and all four edges are included. */
export interface CellRange {
  readonly top: number;
  readonly bottom: number;
  readonly left: number;
  readonly right: number;
}

/** From 0, for a reference such as `AB12`. */
export function columnOf(reference: string): number {
  let column = 0;
  for (let index = 0; reference.charCodeAt(index) >= 65; index++)
    column = column * 26 + (reference.charCodeAt(index) & 31);
  return Math.max(0, column - 1);
}

/** Reads a reference such as `A1:B5`. */
export function parseRange(reference: string): CellRange | undefined {
  const [, left, top, right = '', bottom] = RANGE.exec(reference) ?? [];
  if (left === undefined) return undefined;
  return { top: Number(top), bottom: Number(bottom), left: columnOf(left), right: columnOf(right) };
}

/**
 * The merged cells that span several rows. A sheet lists them after all its rows, so they take a pass of their own. It
 * only searches the text, since parsing it as XML would double the time that a workbook takes.
 */
export async function findMerges(archive: Archive, sheetPart: string): Promise<CellRange[]> {
  const merges: CellRange[] = [];
  let unfinished = '';
  for await (const piece of archive.read(sheetPart)) {
    const text = unfinished + piece.text;
    let end = text.length - MAX_TAG_LENGTH;
    for (const match of text.includes('mergeCell') ? text.matchAll(MERGE) : []) {
      const range = parseRange(match[1] ?? '');
      if (range !== undefined && range.bottom > range.top) merges.push(range);
      end = Math.max(end, match.index + match[0].length);
    }
    if (merges.length > MAX_MERGES)
      throw InvalidFileError.at(0, `The sheet has over ${MAX_MERGES} merged cells. Unmerge and fill them.`);
    unfinished = text.slice(Math.max(0, end));
  }
  return merges;
}
