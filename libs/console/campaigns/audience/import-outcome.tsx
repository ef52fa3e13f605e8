import type { ReactNode } from 'react';
import type { Import } from '../../api/types';
import { formatCount, formatCountOf, sentence } from '../../ui/format';
import { Progress } from '../../ui/indicators';
import { Values } from '../../ui/layout';
import { Note } from '../../ui/states';
import { PagedTable } from '../../ui/table';
import { isUnfinished, wouldShrink } from './list-upload';

type Fault = Import['errors'][number];

/** For the remedies that a list can need. */
const ADVICE: Partial<Record<NonNullable<Fault['fix']>['remedy'], string>> = {
  find_column: 'Name the column of IDs under “Column with the IDs”, or untick “Has a header row”.',
  choose_column: 'Name one exactly under “Column with the IDs”.',
  name_charset: 'Choose another “Encoding”, or save the file as “CSV UTF-8”.',
  declare_gzip: 'End its name in .gz.',
  allow_shrink: 'If that is meant, upload it again and confirm.',
};

function inConsoleTerms({ message, fix }: Fault): string {
  const advice = fix && ADVICE[fix.remedy];
  return sentence(advice === undefined ? message : `${fix?.cause} ${advice}`);
}

export function ImportOutcome({ record }: { record: Import }): ReactNode {
  const { status, dryRun, progress, rows, added, removed, users, errors } = record;
  if (isUnfinished(record)) {
    const doing = dryRun ? 'Checking the file…' : 'Updating the list. It goes on if you close this.';
    return <Progress label={status === 'queued' ? 'Waiting for its turn…' : doing} value={progress} />;
  }
  const shrinks = dryRun && wouldShrink(record);
  if (status === 'failed' && !shrinks)
    return (
      <>
        <Note tone="bad">The file was not accepted, and the list has not changed.</Note>
        <PagedTable
          label="Errors"
          rows={errors}
          columns={[
            { title: 'Where', cell: ({ line }) => (line === 0 ? 'Whole file' : `Line ${formatCount(line)}`) },
            { title: 'Problem', cell: inConsoleTerms },
          ]}
        />
      </>
    );
  return (
    <>
      {shrinks ? (
        <Note tone="warning">
          This would leave under half of the {formatCountOf(users, 'user')} on the list. Is the file complete?
        </Note>
      ) : (
        <Note tone={dryRun ? 'info' : 'good'}>
          {dryRun
            ? `Checked ${formatCountOf(rows, 'row')}. Nothing has changed yet.`
            : 'The list is updated.'}
        </Note>
      )}
      <Values
        look="figures"
        values={{
          [dryRun ? 'To add' : 'Added']: formatCount(added),
          [dryRun ? 'To remove' : 'Removed']: formatCount(removed),
          'Users afterwards': formatCount(shrinks ? users + added - removed : users),
        }}
      />
    </>
  );
}
