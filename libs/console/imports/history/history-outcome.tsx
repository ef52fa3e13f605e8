import type { ReactNode } from 'react';
import type { Import } from '../../api/types';
import { formatCount, formatCountOf, formatInZone, formatMoney } from '../../ui/format';
import { Progress } from '../../ui/indicators';
import { Values } from '../../ui/layout';
import { Note } from '../../ui/states';
import { type Column, Table } from '../../ui/table';
import { Faults } from '../faults';
import { isUnfinished } from '../import-data';
import { Reading } from '../reading';
import { type EventField, FIELDS } from './history-upload';

type SampleEvent = Partial<Record<EventField, string>>;

interface OutcomeProps {
  readonly record: Import;
  /** The zone that times are shown in. */
  readonly timeZone: string;
}

export function describePeriod({ totals }: Import, timeZone: string): string | undefined {
  if (!totals?.from || !totals.to) return undefined;
  return `${formatInZone(totals.from, timeZone)} – ${formatInZone(totals.to, timeZone)}`;
}

export function HistoryOutcome({ record, timeZone }: OutcomeProps): ReactNode {
  const { status, dryRun, progress, added, users, totals } = record;
  if (isUnfinished(record)) {
    const doing = dryRun ? 'Checking the file…' : 'Importing. It goes on if you leave this page.';
    return <Progress label={status === 'queued' ? 'Waiting for its turn…' : doing} value={progress} />;
  }
  if (status === 'failed' || totals === null) {
    return (
      <>
        <Note tone="bad">The file cannot be imported like this. Nothing has changed.</Note>
        <Faults record={record} />
      </>
    );
  }
  const byType = Object.entries(totals.byType).map(([type, count]) => formatCountOf(count, type));
  return (
    <>
      <Note tone={dryRun ? 'info' : 'good'}>
        {dryRun
          ? 'Nothing has changed yet. Do these figures agree with the file’s source?'
          : `Imported ${formatCountOf(added, 'new event')}.`}
      </Note>
      <Values
        look="figures"
        values={{
          'Events in the file': formatCount(totals.events),
          'New events': formatCount(added),
          Users: formatCount(users),
          'Revenue in the file': formatMoney(totals.revenue),
        }}
      />
      {totals.withoutValue !== undefined && (
        <Note tone="warning">
          Without a value, and so without revenue: {formatCountOf(totals.withoutValue, 'conversion')}.
        </Note>
      )}
      <Reading
        record={record}
        facts={{ Period: describePeriod(record, timeZone), Types: byType.join(', ') }}
      />
      {dryRun && <Sample record={record} timeZone={timeZone} />}
    </>
  );
}

function Sample({ record, timeZone }: OutcomeProps): ReactNode {
  const events = record.sample as SampleEvent[];
  const show = (field: EventField, text: string): string => {
    if (field === 'at') return formatInZone(text, timeZone);
    return field === 'value' ? formatMoney(text) : text;
  };
  const columns = (Object.keys(FIELDS) as EventField[])
    .filter((field) => events.some((event) => event[field] !== undefined))
    .map((field): Column<SampleEvent> => ({
      title: FIELDS[field],
      numeric: field === 'value',
      cell: ({ [field]: text }) => text && show(field, text),
    }));
  return (
    events.length > 0 && (
      <div className="sample">
        <h3>The first events, as read</h3>
        <Table label="The first events, as read" rows={events} columns={columns} />
      </div>
    )
  );
}
