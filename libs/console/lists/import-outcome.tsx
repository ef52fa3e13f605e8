import type { ReactNode } from 'react';
import type { Import } from '../api/types';
import { Faults } from '../imports/faults';
import { isUnfinished, needs } from '../imports/import-data';
import { Reading } from '../imports/reading';
import { formatCount, formatCountOf } from '../ui/format';
import { Progress } from '../ui/indicators';
import { Values } from '../ui/layout';
import { Note } from '../ui/states';
import type { UserList } from './user-list';

interface Doubt {
  readonly warning: string;
  readonly consent: string;
}

/** Why a dry run's change needs a second yes, if it does. */
export function doubtAbout(record: Import | undefined, { isOptOut }: UserList): Doubt | undefined {
  if (!record?.dryRun) return undefined;
  const { status, users, added, removed } = record;
  const isLarge = needs(record, 'allow_shrink');
  if (isOptOut && removed > 0 && (isLarge || status === 'done'))
    return {
      warning: `This would end the opt-out of ${formatCountOf(removed, 'user')}. Erased users, whom your own files no longer have, may be among them.`,
      consent: 'Yes, show them campaigns again',
    };
  if (!isLarge) return undefined;
  const listed = `the ${formatCountOf(users, 'user')} on the list`;
  return (users + added - removed) * 2 < users
    ? {
        warning: `This would leave under half of ${listed}. Is the file complete?`,
        consent: 'Yes, shrink the list by more than half',
      }
    : {
        warning: `None of ${listed} is in the file. Does it hold the same kind of ID?`,
        consent: 'Yes, replace everyone on the list',
      };
}

export function ImportOutcome({ record, list }: { record: Import; list: UserList }): ReactNode {
  const { status, dryRun, progress, rows, added, removed, users, lookalikes } = record;
  if (isUnfinished(record)) {
    const doing = dryRun ? 'Checking the file…' : 'Updating the list. It goes on if you close this.';
    return <Progress label={status === 'queued' ? 'Waiting for its turn…' : doing} value={progress} />;
  }
  const doubt = doubtAbout(record, list);
  if (status === 'failed' && doubt === undefined)
    return (
      <>
        <Note tone="bad">The file was not accepted, and has changed nothing.</Note>
        <Faults record={record} />
      </>
    );
  const verdict = dryRun
    ? `Checked ${formatCountOf(rows, 'row')}. Nothing has changed yet.`
    : 'The list is updated.';
  return (
    <>
      {doubt ? (
        <Note tone="warning">{doubt.warning}</Note>
      ) : (
        <Note tone={dryRun ? 'info' : 'good'}>{verdict}</Note>
      )}
      <Values
        look="figures"
        values={{
          [dryRun ? 'To add' : 'Added']: formatCount(added),
          [dryRun ? 'To remove' : 'Removed']: formatCount(removed),
          'Users afterwards': formatCount(status === 'failed' ? users + added - removed : users),
        }}
      />
      {dryRun && <ListReading record={record} />}
      {dryRun && Boolean(lookalikes) && (
        <Note tone="warning">
          Differing from another only in letter case or Unicode form: {formatCountOf(lookalikes ?? 0, 'ID')}.
          Each spelling counts as a user of its own.
        </Note>
      )}
    </>
  );
}

function ListReading({ record }: { record: Import }): ReactNode {
  const ids = record.sample as string[];
  const sample = ids.length > 0 && (
    <ul className="tokens">
      {ids.map((id, index) => (
        <li key={index}>
          <code>{id}</code>
        </li>
      ))}
    </ul>
  );
  return <Reading record={record} facts={{ 'First IDs': sample, Column: record.columns.read.join(', ') }} />;
}
