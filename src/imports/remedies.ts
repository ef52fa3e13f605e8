/** Faults that an option of the upload mends, each with its advice in the terms of the REST API. */
export const REMEDIES = {
  find_column: 'Name the column of ids with ?column=, or add ?header=false if the file has no header.',
  choose_column: 'Name one exactly with ?column=.',
  name_charset:
    'Save it as "CSV UTF-8", or name its encoding, as in "Content-Type: text/csv; charset=shift_jis".',
  declare_gzip: 'Send it with "Content-Encoding: gzip".',
  declare_workbook:
    'Send an .xlsx file with "Content-Type: application/vnd.openxmlformats-officedocument.spreadsheetml.sheet".',
  declare_table: 'Send it as text/csv, and name the column of ids with ?column= or add ?header=false.',
  name_heading: 'If it is the heading, name it with ?column=, and leave out header=false.',
  choose_sheet: 'Name the one to read with ?sheet=.',
  skip_empty: 'To pass over such rows, add ?skipEmpty=true.',
  preview_again: 'Run the dry run again, and send its baseVersion as ifVersion.',
  allow_shrink: 'If that is meant, send the list again with allowShrink=true.',
  name_date_order: 'Send dateOrder=dmy or dateOrder=mdy, or write the year first, as in 2027-03-02.',
  name_decimal_mark: 'Send decimal=point or decimal=comma.',
} as const;

export type ImportRemedy = keyof typeof REMEDIES;
