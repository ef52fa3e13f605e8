/** What a spreadsheet would run as a formula, full-width forms included, and the mark itself. */
const NEEDS_MARK = /^[=+\-@\t\r'＝＋－＠]/;
const SCIENTIFIC_NUMBER = /^-?\d(?:[.,]\d+)?E\+\d{2,3}$/i;
/** One point alone is a decimal mark, and three with short groups may be an IP address. */
const GROUPED_NUMBER =
  /^(?!(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|$)){4}$)[1-9]\d{0,2}(?:([,'’ \u00a0\u202f])\d{3}(?:\1\d{3})*|(?:\.\d{3}){2,}|(?:,\d\d)+,\d{3})$/;
/** In every language an error ends in `!` or `?`, but for the words for "not available" and a few others. */
const ERROR_VALUE =
  /^(?:#[¡¿]?[\p{Lu}\p{Lo}][\p{L}\p{M}\d/._ ]*[!?]|#\p{Lu}[/.]\p{Lu}\.?|#(?:NV|SAKNAS|PUUTTUU|YOK|BRAK|HIÁNYZIK|NENÍ_K_DISPOZICI|NEDOSTUPNÝ|GETTING_DATA|#{2,})|(?:Err|Fehler|Erreur|Errore|Erro|Fout): ?[57]\d\d)$/u;

/** Whether the text is what a spreadsheet makes of a long number, such as `1.23457E+11`. */
export function isScientificNumber(text: string): boolean {
  return SCIENTIFIC_NUMBER.test(text);
}

/** What a spreadsheet has done to an id, and what to do about it, if the text shows that it has. */
export function describeDamage(text: string): string | undefined {
  if (isScientificNumber(text))
    return 'it was turned into a number in scientific notation, and its last digits are lost. Format the column as text, and fill it again from the source';
  if (GROUPED_NUMBER.test(text)) return 'it was given thousands separators. Format the column as text';
  return ERROR_VALUE.test(text) ? 'it is an error value. Mend the cell, or delete the row' : undefined;
}

/** Marks text with a leading `'` where a spreadsheet would take it for something else. */
export function protectCell(text: string): string {
  return NEEDS_MARK.test(text) || describeDamage(text) !== undefined ? `'${text}` : text;
}

/** Undoes {@link protectCell}, and leaves alone a `'` that it would not have put there. */
export function unprotectCell(cell: string): string {
  return cell.startsWith("'") && protectCell(cell.slice(1)) === cell ? cell.slice(1) : cell;
}

/** `marked` is text that the caller has already made safe, by {@link protectCell} and by rules of its own. */
export type CsvCell = string | number | null | { readonly decimal: string } | { readonly marked: string };

/**
 * csv-stringify's options for CSV that Excel opens correctly: a byte-order mark says that it is UTF-8, and text that
 * would run as a formula is marked as text.
 */
export const SPREADSHEET_CSV = {
  bom: true,
  record_delimiter: 'windows',
  // Some locales split cells at semicolons and tabs, and what follows one could then start a formula.
  quoted_match: /[;\t\r\n]/,
  cast: {
    string: protectCell,
    object: (cell: { decimal?: string; marked?: string }): string => cell.decimal ?? cell.marked ?? '',
  },
} as const;
