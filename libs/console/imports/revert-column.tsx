import type { ReactNode } from 'react';
import { api } from '../api/client';
import type { Import } from '../api/types';
import { DialogButton, DialogForm } from '../ui/dialog';
import type { Column } from '../ui/table';
import { announce } from '../ui/toasts';
import { withReadableTimes } from './faults';
import { flag, isUnfinished, needs, refreshImports } from './import-data';

/** A second request gets the same revert, so trying again is safe. */
async function revert(id: string, isConfirmed: boolean): Promise<void> {
  const params = { path: { id }, query: { confirm: flag(isConfirmed) } };
  await api.POST('/v1/imports/{id}/revert', { params }).finally(refreshImports);
  announce('The revert has started.');
}

/** A button for each of `records` that can be reverted. `describe` says what that does, or nothing where it cannot be done. */
export function revertColumn(
  records: readonly Import[],
  describe: (record: Import) => ReactNode,
): Column<Import> {
  const underway = new Set(records.filter(isUnfinished).map(({ revertOf }) => revertOf));
  const doubts = new Map(
    records
      .filter((record) => needs(record, 'confirm_revert'))
      .map(({ revertOf, errors }) => [revertOf, errors[0]?.fix?.cause]),
  );
  return {
    title: 'Undo',
    numeric: true,
    cell: (record) => {
      const { id, status, revertedBy } = record;
      const effect = status === 'done' && revertedBy === null && !underway.has(id) && describe(record);
      const doubt = doubts.get(id);
      return (
        effect && (
          <DialogButton label="Revert" title="Revert this import?" look="quiet">
            <DialogForm
              submit={doubt ? 'Revert these events' : 'Revert'}
              look="danger"
              action={() => revert(id, doubt !== undefined)}
            >
              <p>{effect}</p>
              {doubt && (
                <p>
                  {withReadableTimes(doubt)} Go on only if that import’s file has this period and these types.
                </p>
              )}
            </DialogForm>
          </DialogButton>
        )
      );
    },
  };
}
