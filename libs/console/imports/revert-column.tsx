import type { ReactNode } from 'react';
import { api } from '../api/client';
import type { Import } from '../api/types';
import { DialogButton, DialogForm } from '../ui/dialog';
import type { Column } from '../ui/table';
import { announce } from '../ui/toasts';
import { isUnfinished, refreshImports } from './import-data';

/** A second request gets the same revert, so trying again is safe. */
async function revert(id: string): Promise<void> {
  await api.POST('/v1/imports/{id}/revert', { params: { path: { id } } }).finally(refreshImports);
  announce('The revert has started.');
}

/** A button for each of `records` that can be reverted. `describe` says what that does, or nothing where it cannot be done. */
export function revertColumn(
  records: readonly Import[],
  describe: (record: Import) => ReactNode,
): Column<Import> {
  const underway = new Set(records.filter(isUnfinished).map(({ revertOf }) => revertOf));
  return {
    title: 'Undo',
    numeric: true,
    cell: (record) => {
      const { id, status, revertedBy } = record;
      const effect = status === 'done' && revertedBy === null && !underway.has(id) && describe(record);
      return (
        effect && (
          <DialogButton label="Revert" title="Revert this import?" look="quiet">
            <DialogForm submit="Revert" look="danger" action={() => revert(id)}>
              <p>{effect}</p>
            </DialogForm>
          </DialogButton>
        )
      );
    },
  };
}
