/** What a spreadsheet would run as a formula, full-width forms included, and the mark itself. */
const NEEDS_MARK = /^[=+\-@\t\r'＝＋－＠]/;
const SCIENTIFIC_NUMBER = /^\d(?:[.,]\d+)?E\+\d{2,3}$/i;

/** Whether the text is what a spreadsheet makes of a long number, such as `1.23457E+11`. */
export function isScientificNumber(text: string): boolean {
  return SCIENTIFIC_NUMBER.test(text);
}

/** Marks text with a leading `'` where a spreadsheet would take it for something else. */
export function protectCell(text: string): string {
  return NEEDS_MARK.test(text) || isScientificNumber(text) ? `'${text}` : text;
}

/** Undoes {@link protectCell}, and leaves alone a `'` that it would not have put there. */
export function unprotectCell(cell: string): string {
  return cell.startsWith("'") && protectCell(cell.slice(1)) === cell ? cell.slice(1) : cell;
}
