import { type LineErrors, headingKey, isTotal, quote } from '#tabular';
import { doubtAbout, isSentence } from './listed-id.js';

const HEADING_WORDS =
  /^(?:(?:user|customer|member|client|account|household|visitor|shopper|loyalty|card|contact|external|kunden?)s?)?(?:u?u?ids?|no|nr|num(?:ber|mer)s?|keys?|codes?|names?|e?mails?(?:address)?)?$/;
const HEADING_ENDING = /[\s_.-]ids?$|[a-z]I[Dd]s?$|[^ -~]ID$|番号$/;
const MAX_FOOTER_LINES = 5;
const OPENING_LINES = 10;
/** So many ids that all have a digit make a word without one stand out. Two do, if they are numbers. */
const MIN_IDS_WITH_DIGITS = 10;

interface Written {
  readonly line: number;
  readonly text: string;
}

/** Catches a heading above a file's ids, or a footer below them, by its being unlike all the rest. */
export class ListEnds {
  private first: Written | undefined;
  private readonly opening: string[] = [];
  private footer: Written[] = [];
  private last: Written | undefined;
  /** How many ids there are below the first, and how many of them have each trait. */
  private readonly rest = { ids: 0, withSpaces: 0, withDigits: 0, numbers: 0 };

  /** `mayHaveHeading` where no header was found. */
  constructor(private readonly mayHaveHeading: boolean) {}

  /** `text` is the id as written, and `label` the first cell of its row, if that is another. */
  see(line: number, text: string, label?: string): void {
    this.last = label === undefined ? undefined : { line, text: label };
    if (this.opening.length < OPENING_LINES) this.opening.push(text);
    if (this.first === undefined) {
      this.first = { line, text };
      return;
    }
    const { rest } = this;
    rest.ids++;
    if (this.mayHaveHeading) {
      if (/\d/.test(text)) rest.withDigits++;
      if (/^\d+$/.test(text)) rest.numbers++;
    }
    if (text.includes(' ')) {
      rest.withSpaces++;
      if (this.footer.length < MAX_FOOTER_LINES) this.footer.push({ line, text });
    } else if (this.footer.length > 0) this.footer = [];
  }

  report(errors: LineErrors): void {
    const { first, footer, last, rest } = this;
    if (first === undefined) return;
    if (this.mayHaveHeading && areCellsBetweenBars(this.opening))
      errors.add(
        first.line,
        `${quote(first.text)} looks like several cells with "|" between them. Save the file with commas, or if each line is one id, put the heading user_id above them.`,
      );
    else if (this.mayHaveHeading && this.isHeading(first.text))
      errors.add(
        first.line,
        `${quote(first.text)} looks like a heading or a title. Remove it, or if it is an id, put the heading user_id above it.`,
        'name_heading',
      );
    if (rest.withSpaces === footer.length && !first.text.includes(' ')) {
      for (const { line, text } of footer)
        if (isSentence(text) && !text.startsWith("'")) errors.add(line, doubtAbout(text, 'a footer'));
    }
    if (last !== undefined && rest.ids > 0 && isTotal(last.text.trim()))
      errors.add(last.line, 'The last row looks like a total. Remove it, or move it up if it is a user.');
  }

  private isHeading(text: string): boolean {
    const { ids, withSpaces, withDigits, numbers } = this.rest;
    if (text.startsWith("'")) return false;
    if (ids > 1 && withSpaces === 0 && text.includes(' ')) return true;
    if (/\d/.test(text)) return false;
    if (HEADING_WORDS.test(headingKey(text)) || HEADING_ENDING.test(text)) return true;
    return (ids > 1 && numbers === ids) || (ids >= MIN_IDS_WITH_DIGITS && withDigits === ids);
  }
}

/** An id may have a bar after a prefix that others share, as in `auth0|123`. A table's rows differ before their last cell. */
function areCellsBetweenBars(lines: readonly string[]): boolean {
  const rows = [...new Set(lines)].map((line) => line.split('|'));
  const minCells = rows.length === 1 ? 3 : 2;
  const prefixes = new Set(rows.map((cells) => cells.slice(0, -1).join('|')));
  return (
    rows.every((cells) => cells.length >= minCells && !cells[0]?.startsWith("'")) &&
    prefixes.size * 2 > rows.length
  );
}
