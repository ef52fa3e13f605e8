import type { Schemas } from '#client';
import { count, printable, quote } from './output.js';

// An import as lines of text, with advice in the command line's own options.

type Import = Schemas['Import'];
type Remedy = NonNullable<Import['errors'][number]['fix']>['remedy'];

const ADVICE: Partial<Record<Remedy, string>> = {
  find_column: 'Name the column of ids with --column, or add --no-header if the file has no header.',
  choose_column: 'Name one exactly with --column.',
  name_heading: 'If it is the heading, name it with --column.',
  declare_table: 'Name the column of ids with --column, or add --no-header to take the first.',
  name_charset: 'Save it as "CSV UTF-8", or name its encoding, as in --charset shift_jis.',
  declare_gzip: 'End its name in .gz.',
  declare_workbook: 'If it is a workbook, save it as .xlsx, and end its name so.',
  choose_sheet: 'Name the one to read with --sheet.',
  choose_hidden_rows:
    'Add --hidden-rows skip to read what it shows, or --hidden-rows read to read every row.',
  skip_empty: 'To pass over such rows, add --skip-empty.',
  preview_again: 'Run it with --dry-run again, and give the --if-version that it prints.',
  allow_shrink: 'If that is meant, add --allow-shrink.',
  name_date_order: 'Add --date-order dmy or --date-order mdy, or write the year first, as in 2027-03-02.',
  name_decimal_mark: 'Add --decimal point or --decimal comma.',
  name_time_format: "For another spelling, give its strptime pattern, as in --time-format '%d.%m.%Y %H:%M'.",
  map_columns:
    'Name the column of a field with --map FIELD:HEADING, or say that it has none with --map FIELD:. Without a header, add --no-header, and the headings are 1, 2 and so on.',
  map_fields: 'Read it with --map FIELD:PATH. With any --map, the fields that none names are passed over.',
  map_value: 'Name their column with --map value:HEADING, or say that there is none with --map value:.',
  map_time: 'Read it with --map time:HEADING, or say that there is no time of day with --map time:.',
  map_types: 'Add --map-type VALUE:TYPE, or --map-type VALUE:skip to pass over such rows.',
  drop_values: 'To pass over such values, name their column with --map value:HEADING.',
  ignore_ids:
    'If each row is an event of its own, as the items of an order may be, add --map id: to read no ids.',
  revert_earlier: 'To replace that import, undo it first with "endcap import revert ID".',
  confirm_revert: "Only if that import's file has this period and these types, add --confirm.",
  choose_overlap:
    'Add --overlap skip to count rows equal to imported ones once, or --overlap keep if all are new. To replace that import, undo it first with "endcap import revert ID".',
};

const LABEL_WIDTH = 12;

/** An import that is done: what it read, what it came to, and the next step. */
export function describeImport(record: Import): string[] {
  const { id, dryRun, revertOf, baseVersion } = record;
  if (revertOf !== null) return [`Reverted: ${describeChange(record)}.`];
  const outcome = `${count(record.rows)} rows read, ${describeChange(record)}.`;
  if (!dryRun)
    return [...describePreview(record), `Done: ${outcome}`, `To undo it: endcap import revert ${id}`];
  const guard = baseVersion === null ? '' : `, and with --if-version ${baseVersion}`;
  return [
    ...describePreview(record),
    `Dry run: ${outcome}`,
    `To apply it, run it again without --dry-run${guard}.`,
  ];
}

export function describeFailure(record: Import): string[] {
  const faults = record.errors.map(({ line, message, fix }) => {
    const advice = fix && ADVICE[fix.remedy];
    const text = advice === undefined ? message : `${fix?.cause} ${advice}`;
    return `  ${line === 0 ? '' : `line ${line}: `}${printable(text)}`;
  });
  const what = record.revertOf === null ? 'The import failed, and changed nothing.' : 'The revert failed.';
  return [what, ...faults, ...describePreview(record)];
}

export function summarizeImport(record: Import): string {
  const { id, createdAt, status, mode, totals, revertOf, revertedBy, fileName, actor } = record;
  const subject = revertOf === null ? (mode ?? describePeriod(totals)) : `revert of ${revertOf}`;
  const state = revertedBy === null ? status : 'reverted';
  const details = [subject, status === 'done' ? describeChange(record) : ''].filter(Boolean).join(': ');
  const origin = [fileName && quote(fileName), actor && `by ${printable(actor)}`].filter(Boolean).join(' ');
  return [id, createdAt, state.padEnd('reverted'.length), details, origin].join('  ').trimEnd();
}

function describeChange(record: Import): string {
  const { campaignId, segmentId, dryRun, revertOf, added, removed, users } = record;
  if (campaignId === null && segmentId === null)
    return revertOf === null ? `${count(added)} new events` : `${count(removed)} events taken out`;
  return `${count(added)} added, ${count(removed)} removed. The ${segmentId === null ? 'audience' : 'segment'} ${dryRun ? 'would have' : 'has'} ${count(users)} users`;
}

function describePreview({ columns, mapping, sample, skipped, lookalikes, totals }: Import): string[] {
  const matched = Object.entries(mapping?.fields ?? {}).map(
    ([field, heading]) => `${field}:${quote(heading)}`,
  );
  const types = mapping?.types.map(
    ({ value, type, rows }) => `${quote(value)}:${type ?? '?'} (${count(rows)})`,
  );
  const parts: Record<string, readonly string[]> = {
    Read: [(mapping ? matched : columns.read.map(quote)).join(', ')],
    'Not read': [columns.ignored.map(quote).join(', ')],
    Types: [types?.join(', ') ?? ''],
    Sample: sample.map(quote),
    Skipped: [describeCounts(skipped)],
    Lookalikes: lookalikes
      ? [`${count(lookalikes)} ids differ from another only in letter case or Unicode form`]
      : [],
    Events: totals ? [describeCounts({ all: totals.events, ...totals.byType })] : [],
    Period: [describePeriod(totals)],
    Revenue: totals ? [totals.revenue] : [],
    'No value': totals?.withoutValue ? [`${count(totals.withoutValue)} conversions add no revenue`] : [],
  };
  return Object.entries(parts).flatMap(([label, lines]) =>
    lines.filter(Boolean).map((line, index) => (index === 0 ? label : '').padEnd(LABEL_WIDTH) + line),
  );
}

function describePeriod(totals: Import['totals']): string {
  return totals?.from ? `${totals.from} to ${totals.to}` : '';
}

function describeCounts(counts: Readonly<Record<string, number>>): string {
  return Object.entries(counts)
    .map(([name, value]) => `${name}: ${count(value)}`)
    .join(', ');
}
