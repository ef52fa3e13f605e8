import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api, bodyOf } from '../api/client';
import { usePages } from '../api/pages';
import type { Schemas } from '../api/types';
import { useAllowed, useIsStaff } from '../session/caller';
import { formatMoment, formatMoney } from '../ui/format';
import { PageHeader } from '../ui/layout';
import { PagedList } from '../ui/paged-list';
import { Note } from '../ui/states';
import type { Column } from '../ui/table';

type Conflict = Schemas['OrderConflict'];

const COLUMNS: Column<Conflict>[] = [
  { title: 'When', cell: ({ at }) => formatMoment(at) },
  { title: 'Order', cell: ({ id }) => <code>{id}</code> },
  { title: 'Counted', numeric: true, cell: ({ kept }) => formatMoney(kept) },
  { title: 'Dropped', numeric: true, cell: ({ dropped }) => formatMoney(dropped) },
];

function useConflicts(): UseInfiniteQueryResult<Conflict[]> {
  return usePages(['order-conflicts'], (query) =>
    bodyOf(api.GET('/v1/events/conflicts', { params: { query } })),
  );
}

export function OrderConflictsPage(): ReactNode {
  return (
    <div className="stack">
      <PageHeader title="Order conflicts">
        An order counts once. These came again in the last 35 days with another value, which was dropped. If
        they are different orders, their sender must give each its own ID.
      </PageHeader>
      <div className="card stack">
        <PagedList label="Order conflicts" list={useConflicts()} columns={COLUMNS} empty="No conflicts" />
      </div>
    </div>
  );
}

/** For the screens whose figures the conflicts may have changed. */
export function OrderConflictsNote(): ReactNode {
  const [mayRead, isStaff] = [useAllowed('read'), useIsStaff()];
  return mayRead && isStaff && <NoteIfAny />;
}

function NoteIfAny(): ReactNode {
  return (
    Boolean(useConflicts().data?.length) && (
      <Note tone="warning">
        Some orders came again with another value, so revenue may be too low.
        <Link to="/order-conflicts">See the conflicts</Link>
      </Note>
    )
  );
}
