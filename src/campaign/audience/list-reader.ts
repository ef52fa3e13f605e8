import { ID_RULE, describeDamage, isId, isScientificNumber } from '#core';
import {
  type HeaderRule,
  InvalidFileError,
  LINE_BREAK,
  LineErrors,
  cellText,
  headingKey,
  peek,
  quote,
  readLines,
  readTable,
} from '#tabular';
import { readJsonIds } from './json-list-reader.js';

/** How far down a text file a heading is looked for. Below that, `user_id` is an id like any other. */
const HEADING_LINES = 10;

export interface ListOptions {
  readonly format: string;
  readonly column?: string | undefined;
  readonly header: boolean;
}

/** The ids of an uploaded list in batches, repeats included. It throws at the end if any line was bad. */
export async function* readList(
  text: AsyncGenerator<string>,
  options: ListOptions,
): AsyncGenerator<string[]> {
  const errors = new LineErrors();
  if (options.format === 'json') yield* readJsonIds(text, errors);
  else if (options.format === 'lines') yield* readTextIds(text, options, errors);
  else yield* readCsvIds(text, options, errors);
  errors.throwIfAny();
}

/** One id a line, unless a header shows it to be a table, which is what Excel saves as "Text". */
async function* readTextIds(
  text: AsyncGenerator<string>,
  options: ListOptions,
  errors: LineErrors,
): AsyncGenerator<string[]> {
  const { sample, whole } = await peek(text);
  const sampled = options.header ? sample.split(LINE_BREAK) : [];
  const firstFilled = sampled.findIndex((line) => line.trim() !== '');
  const opening = sampled.slice(0, firstFilled + HEADING_LINES);
  const isHeading = (cell: string): boolean => headingKey(cell) === 'userid';
  const heading = opening.findIndex((line) => line.split(/[,;\t"]/).some(isHeading));
  if (options.column !== undefined || /[,;\t"]/.test(opening[heading] ?? '')) {
    yield* readCsvIds(whole, options, errors);
    return;
  }
  if (heading > firstFilled) {
    throw InvalidFileError.at(
      heading + 1,
      'The lines above this heading could be a title or ids. Remove the title, or else the heading.',
    );
  }
  for await (const { firstLine, lines } of readLines(whole)) {
    const ids: string[] = [];
    for (const [index, line] of lines.entries()) {
      const id = line.trim();
      const number = firstLine + index;
      if (id !== '' && number !== heading + 1 && isValidId(id, id, number, errors)) ids.push(id);
    }
    yield ids;
  }
}

async function* readCsvIds(
  text: AsyncGenerator<string>,
  options: ListOptions,
  errors: LineErrors,
): AsyncGenerator<string[]> {
  const name = options.column ?? 'user_id';
  const isIdHeading = (heading: string): boolean => headingKey(heading) === headingKey(name);
  const rule: HeaderRule = {
    matches: (cells) => cells.some(isIdHeading),
    wanted: `a column headed ${quote(name)}`,
    remedy: 'find_column',
  };
  const { header, batches } = await readTable(text, options.header ? rule : undefined, errors);
  const column = options.header ? chooseColumn(header, header.filter(isIdHeading), options.column) : 0;
  for await (const rows of batches) {
    const ids: string[] = [];
    for (const { line, cells } of rows) {
      const id = cellText(cells[column]);
      // Without a header, a comma may be the decimal mark of a damaged id, which has split it in two.
      const asWritten =
        !options.header && isScientificNumber(`${id},${cells[1]}`) ? `${id},${cells[1]}` : cells[column];
      if (isValidId(id, asWritten?.trim() ?? '', line, errors)) ids.push(id);
    }
    yield ids;
  }
}

function chooseColumn(
  header: readonly string[],
  candidates: readonly string[],
  named: string | undefined,
): number {
  const exact = candidates.filter((heading) => heading.trim() === named);
  const [heading = '', ...others] = exact.length > 0 ? exact : candidates;
  if (others.length === 0) return header.indexOf(heading);
  throw InvalidFileError.at(
    0,
    `Several columns could hold the ids: ${candidates.map(quote).join(', ')}.`,
    'choose_column',
  );
}

function isValidId(id: string, asWritten: string, line: number, errors: LineErrors): boolean {
  const damage = describeDamage(asWritten);
  if (damage !== undefined) {
    errors.add(line, `A spreadsheet has damaged the id ${quote(asWritten)}: ${damage}.`);
  } else if (id === '') {
    errors.add(line, 'The row has no id.');
  } else if (!isId(id)) {
    errors.add(line, `The id ${quote(id)} ${ID_RULE}.`);
  } else {
    return true;
  }
  return false;
}
