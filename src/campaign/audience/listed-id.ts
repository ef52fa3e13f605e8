import { DOT_SEGMENT_RULE, ID_RULE, describeDamage, isDotSegment, isId, isNoValue, protectCell } from '#core';
import { cellText, headingKey, isTotal, quote } from '#tabular';

/** Why a cell gives no id: it has none, it only decorates the table, or its line is at fault. */
export type NoId =
  | { readonly cause: 'empty'; readonly message: string }
  | { readonly cause: 'decoration' }
  | { readonly cause: 'fault'; readonly message: string };

/** Most ids are like this, and no rule below concerns them. */
const PLAIN_ID = /^(?=\D*\d)\w[\w-]{0,127}$/;
const INVISIBLE = String.raw`\u00ad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\ufeff`;
const JOINERS = String.raw`\u200c-\u200d`;
const SPACING = new RegExp(`[\\s${INVISIBLE}${JOINERS}]`);
/** A joiner belongs in Persian words and in emoji, and not beside ASCII. */
const HIDDEN_CHARACTER = new RegExp(
  `[${INVISIBLE}\\u00a0\\u202f\\ufffd]|(?<=^|[ -~])[${JOINERS}]|[${JOINERS}]$`,
);
const DASH = /^[-–—]$/;
/** What a database's console or a chat puts around a result: a rule, a code fence, or a count such as `(2 rows)`. */
const DECORATION =
  /^(?:[-=_*+|:~─━═┼ ]{3,}|```\w*|\(\d[\d,.]* \p{L}[\p{L}() ]*\)|\d[\d,.]* (?:rows?|records?)(?:\(s\))?(?: (?:affected|selected|in set|returned)\b.*|\.)?)$/iu;
const FLOAT = /^-?\d+[.,]0{1,2}$|^\d+\.0+$/;
const GROUPED_BY_A_POINT = /^[1-9]\d{0,2}\.\d{3}$/;
const FRAMED = /^(["'|]).*\1,?$/;
const SENTENCE = /\S\s+\S+\s+\S|: /;
const KEEP_IT = "If it is an id, put a ' in front of it.";

/** The id in a cell or a line of a file. A leading `'` marks one that is meant exactly as it stands. */
export function readListedId(cell: string): string | NoId {
  if (PLAIN_ID.test(cell)) return cell;
  const written = cell.trim();
  if (written.startsWith("'") && isId(written.slice(1)) && needsMark(written.slice(1)))
    return written.slice(1);
  const visible = trimInvisible(written);
  if (visible.startsWith("'") && PLAIN_ID.test(visible.slice(1))) return visible.slice(1);
  const id = visible.startsWith("'")
    ? visible
    : trimInvisible(cellText(visible === written ? cell : visible));
  if (DASH.test(id)) return noValue(id);
  if (DECORATION.test(id)) return { cause: 'decoration' };
  const doubt = describeDoubt(id);
  return doubt === undefined ? readExactId(id) : { cause: 'fault', message: doubt };
}

/** The id in text that no spreadsheet has touched, such as a JSON string. */
export function readExactId(id: string): string | NoId {
  if (PLAIN_ID.test(id)) return id;
  if (id === '' || isNoValue(id)) return noValue(id);
  if (!isId(id)) return { cause: 'fault', message: `The id ${quote(id)} ${ID_RULE}.` };
  if (isDotSegment(id)) return { cause: 'fault', message: `An id ${DOT_SEGMENT_RULE}.` };
  const hidden = HIDDEN_CHARACTER.exec(id)?.[0];
  if (hidden === undefined) return id;
  const code = hidden.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  return {
    cause: 'fault',
    message: `The id ${quote(id)} holds U+${code}, a character that does not show. Remove it.`,
  };
}

/** An id as a download writes it in a workbook's text cell, so that it is read again unchanged. */
export function markForWorkbook(id: string): string {
  return wouldBeMisread(id) ? `'${id}` : id;
}

/** As `markForWorkbook`, for CSV, where a spreadsheet would also run a formula. */
export function markForCsv(id: string): string {
  return needsMark(id) ? `'${id}` : id;
}

/** Whether the text is several words, as a title or a footer is. */
export function isSentence(text: string): boolean {
  return SENTENCE.test(text);
}

export function doubtAbout(text: string, what: string): string {
  return `${quote(text)} looks like ${what}. Remove it. ${KEEP_IT}`;
}

function needsMark(id: string): boolean {
  return !PLAIN_ID.test(id) && (protectCell(id) !== id || wouldBeMisread(id));
}

function wouldBeMisread(id: string): boolean {
  return id.startsWith("'") || readListedId(id) !== id || isSentence(id);
}

function describeDoubt(id: string): string | undefined {
  if (id.length > 256) return undefined;
  const damage =
    describeDamage(id) ??
    (GROUPED_BY_A_POINT.test(id)
      ? 'it was given thousands separators. Format the column as text'
      : undefined);
  if (damage !== undefined) return `A spreadsheet has damaged the id ${quote(id)}: ${damage}.`;
  if (FLOAT.test(id))
    return `The id ${quote(id)} was written as a decimal number. Export the column as text or as whole numbers. ${KEEP_IT}`;
  if (FRAMED.test(id)) return `The id ${quote(id)} has quotes or bars around it. Remove them. ${KEEP_IT}`;
  if (id.startsWith("'"))
    return `The id ${quote(id)} starts with a '. Remove it, or double it if it belongs to the id.`;
  if (isTotal(id)) return doubtAbout(id, 'the label of a total');
  return headingKey(id) === 'userid' ? doubtAbout(id, 'a heading') : undefined;
}

function noValue(text: string): NoId {
  return {
    cause: 'empty',
    message: text === '' ? 'The row has no id.' : `The row has no id, only ${quote(text)}.`,
  };
}

/** Copying from a web page or a chat leaves such characters around an id, as it does spaces. */
function trimInvisible(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && SPACING.test(text.charAt(start))) start++;
  while (end > start && SPACING.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}
