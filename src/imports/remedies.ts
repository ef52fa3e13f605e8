/** Faults that an option of the request mends, each with its advice in the terms of the REST API. */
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
  choose_hidden_rows: 'Add ?hiddenRows=skip to read what it shows, or ?hiddenRows=read to read every row.',
  skip_empty: 'To pass over such rows, add ?skipEmpty=true.',
  preview_again: 'Run the dry run again, and send its baseVersion as ifVersion.',
  allow_shrink: 'If that is meant, send the list again with allowShrink=true.',
  name_date_order: 'Send dateOrder=dmy or dateOrder=mdy, or write the year first, as in 2027-03-02.',
  name_decimal_mark: 'Send decimal=point or decimal=comma.',
  name_time_format: 'For another spelling, send its strptime pattern as timeFormat.',
  map_columns:
    'Name the column of a field with map=FIELD:HEADING, or say that it has none with map=FIELD:. Without a header, send header=false, and the headings are 1, 2 and so on.',
  map_fields:
    'Read it with map=FIELD:PATH. With any mapping, the fields that it does not name are passed over.',
  map_value: 'Name their column with map=value:HEADING, or say that there is none with map=value:.',
  map_time: 'Read it with map=time:HEADING, or say that there is no time of day with map=time:.',
  map_types: 'Send mapType=VALUE:TYPE, or mapType=VALUE:skip to pass over such rows.',
  drop_values: 'To pass over such values, name their column with map=value:HEADING, or send any mapType.',
  ignore_ids:
    'If each row is an event of its own, as the items of an order may be, send map=id: to read no ids.',
  revert_earlier: 'To replace that import, revert it first, with POST /v1/imports/{id}/revert.',
  confirm_revert:
    "Only if that import's file has this period and these types, ask for the revert again with confirm=true.",
  choose_overlap:
    'Send overlap=skip to count rows equal to imported ones once, or overlap=keep if all are new. To replace that import, revert it first.',
} as const;

export type ImportRemedy = keyof typeof REMEDIES;
