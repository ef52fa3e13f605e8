import { ID_RULE, isId, isScientificNumber } from '#core';
import {
  type HeaderRule,
  LineErrors,
  UnreadableFile,
  cellText,
  headingKey,
  quote,
  readLines,
  readTable,
} from '#imports';
import { readJsonIds } from './json-list-reader.js';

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
  else if (options.format === 'lines') yield* readPlainIds(text, errors);
  else yield* readCsvIds(text, options, errors);
  errors.throwIfAny();
}

async function* readPlainIds(text: AsyncIterable<string>, errors: LineErrors): AsyncGenerator<string[]> {
  let isFirst = true;
  for await (const { firstLine, lines } of readLines(text)) {
    const ids: string[] = [];
    for (const [index, line] of lines.entries()) {
      const id = line.trim();
      if (id === '') continue;
      const headings = isFirst ? id.split(/[,;\t]/).map(headingKey) : [];
      isFirst = false;
      if (headings.length > 1 && headings.includes('userid')) {
        throw UnreadableFile.at(
          firstLine + index,
          'This is a table with a header, not one id a line. Send it as text/csv, or name it .csv.',
        );
      }
      if (headings[0] !== 'userid' && isSound(id, id, firstLine + index, errors)) ids.push(id);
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
    advice: 'Name the column of ids with ?column=, or add ?header=false if the file has no header.',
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
      if (isSound(id, asWritten?.trim() ?? '', line, errors)) ids.push(id);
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
  throw UnreadableFile.at(
    0,
    `Several columns could hold the ids: ${candidates.map(quote).join(', ')}. Name one exactly with ?column=.`,
  );
}

function isSound(id: string, asWritten: string, line: number, errors: LineErrors): boolean {
  if (isScientificNumber(asWritten)) {
    errors.add(
      line,
      `A spreadsheet has damaged the id ${quote(asWritten)}: it was turned into a number in scientific notation, and its last digits are lost. Format the column as text, and fill it again from the source.`,
    );
  } else if (id === '') {
    errors.add(line, 'The row has no id.');
  } else if (!isId(id)) {
    errors.add(line, `The id ${quote(id)} ${ID_RULE}.`);
  } else {
    return true;
  }
  return false;
}
