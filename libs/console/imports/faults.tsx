import type { ReactNode } from 'react';
import type { Import } from '../api/types';
import { formatCount, formatInZone, sentence } from '../ui/format';
import { PagedTable } from '../ui/table';
import { type EventField, FIELDS } from './history/history-upload';
import type { Fault, Remedy } from './import-data';

const ADVICE: Partial<Record<Remedy, string>> = {
  find_column: 'Name the column of IDs under “Column with the IDs”, or untick “Has a header row”.',
  choose_column: 'Name one exactly under “Column with the IDs”.',
  name_heading: 'If it is the heading, name it under “Column with the IDs”.',
  declare_table: 'Name the column of IDs under “Column with the IDs”, or untick “Has a header row”.',
  name_charset: 'Choose another “Encoding”, or save the file as “CSV UTF-8”.',
  declare_gzip: 'End its name in .gz.',
  declare_workbook: 'If it is a workbook, save it as .xlsx, and end its name so.',
  choose_sheet: 'Name the one to read under “Sheet”.',
  choose_hidden_rows: 'Say what to do under “Hidden or filtered rows”.',
  skip_empty: 'To pass over such rows, tick “Skip rows without an ID”.',
  preview_again: 'It has changed since the file was checked. Check the file again.',
  allow_shrink: 'If that is meant, upload it again and confirm.',
  name_date_order: 'Choose the “Order in dates”.',
  name_decimal_mark: 'Choose the “Decimal mark”.',
  name_time_format: 'For another spelling, give its “Time pattern”.',
  map_columns: 'Match the fields under “Columns”, or untick “Has a header row”.',
  map_fields: 'Match it under “Columns”, or tick “Pass over the other fields”.',
  map_value: 'Choose the column for “Value”, or “None”.',
  map_time: 'Choose the column for “Time of day”, or “None”.',
  map_types: 'Say what it is under “Types”.',
  drop_values: 'If it is no revenue, tick “Pass over values on other types”.',
  ignore_ids:
    'If each row is an event of its own, as the items of an order may be, set “Event ID” to “None”.',
  revert_earlier: 'To replace that import, revert it under “Earlier imports”, and check again.',
  confirm_revert: 'Only if that import’s file has this period and these types, press “Revert” again.',
  choose_overlap: 'Say what to do with “Rows equal to imported ones”, or revert that import first.',
};

/** Enough of an import's id to tell it from the others. */
export function shortId(id: string): string {
  return id.slice(0, 8);
}

function inConsoleTerms({ message, fix }: Fault): string {
  const advice = fix && ADVICE[fix.remedy];
  const text = advice === undefined ? message : `${fix?.cause} ${advice}`;
  const named = text
    .replace(/(?<=the import )[\da-f-]{36}/g, shortId)
    .replace(/(?<=^|; )\w+(?=: )/g, (field) => FIELDS[field as EventField] ?? field)
    .replace(
      /(?<=^No row has the columns? )"at"( and "type")?/,
      (_, type) => `for “Time”${type ? ' and “Type”' : ''}`,
    );
  const hasPeriod = fix?.remedy === 'choose_overlap' || fix?.remedy === 'confirm_revert';
  return sentence(hasPeriod ? withReadableTimes(named) : named);
}

export function withReadableTimes(text: string): string {
  return text.replace(/\d{4}-\S+T\S+Z/g, (instant) => formatInZone(instant, 'UTC'));
}

/** The service stops reading a file once it has found this many. */
const MOST_FAULTS = 50;

export function Faults({ record: { errors } }: { record: Import }): ReactNode {
  const isCut = errors.length >= MOST_FAULTS;
  return (
    <div className="faults">
      {isCut && (
        <small>The check stopped at {MOST_FAULTS} problems, so the rest of the file may have more.</small>
      )}
      <PagedTable
        label="Errors"
        rows={errors}
        isCut={isCut}
        columns={[
          { title: 'Where', cell: ({ line }) => (line === 0 ? 'Whole file' : `Line ${formatCount(line)}`) },
          { title: 'Problem', cell: inConsoleTerms },
        ]}
      />
    </div>
  );
}
