import type { ReactNode } from 'react';
import type { Import } from '../api/types';
import { Button } from '../ui/button';
import { DialogButton, useCloseDialog } from '../ui/dialog';
import { formatMoment, formatPercent } from '../ui/format';
import { Badge, type BadgeLook } from '../ui/indicators';
import { Faults } from './faults';

const STATUSES: Record<Import['status'], BadgeLook> = {
  queued: ['Queued', 'info'],
  running: ['Running', 'info'],
  done: ['Done', 'good'],
  failed: ['Failed', 'bad'],
};

function lookOf(record: Import): BadgeLook {
  if (record.revertedBy !== null) return ['Reverted', 'neutral'];
  return STATUSES[record.status];
}

export function ImportStatus({ record }: { record: Import }): ReactNode {
  return (
    <>
      <Badge look={lookOf(record)} /> {record.status === 'running' && formatPercent(record.progress)}
      {record.status === 'failed' && (
        <DialogButton label="See why" title="Why it stopped" look="quiet">
          <FailedImport record={record} />
        </DialogButton>
      )}
    </>
  );
}

function FailedImport({ record }: { record: Import }): ReactNode {
  return (
    <div className="stack">
      <Faults record={record} />
      <footer className="actions">
        <Button onClick={useCloseDialog()}>Close</Button>
      </footer>
    </div>
  );
}

/** When it was sent, with its file and its sender where those are known. */
export function ImportOrigin({ record: { createdAt, fileName, actor } }: { record: Import }): ReactNode {
  return (
    <>
      {formatMoment(createdAt)}
      <small>{[fileName, actor && `by ${actor}`].filter(Boolean).join(' ')}</small>
    </>
  );
}
